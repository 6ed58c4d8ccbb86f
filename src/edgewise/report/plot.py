"""Figures in Matplotlib. Each function takes axes, or makes them, and returns them."""

from edgewise.report.charts import calibration, heatmap, path, precision_recall, roc
from edgewise.report.networks import differences, groups, network

__all__ = [
    "calibration",
    "differences",
    "groups",
    "heatmap",
    "network",
    "path",
    "precision_recall",
    "roc",
]
