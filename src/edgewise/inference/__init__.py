"""Tests of links and of differences, shuffles, and stability selection."""

from edgewise.inference.stability import stability_selection

__all__ = ["stability_selection"]
