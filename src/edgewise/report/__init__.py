"""Figures and the HTML page, from a result."""

from edgewise.report import plot
from edgewise.report.page import write_report

__all__ = ["plot", "write_report"]
