"""Figures for print. Each takes `ax=None` and returns matplotlib's Axes."""

from archclust.export.plot.bars import profiles
from archclust.export.plot.criteria import criterion
from archclust.export.plot.curves import curve, percolation, weight_curve
from archclust.export.plot.maps import plan, section
from archclust.export.plot.matrices import similarity
from archclust.export.plot.ordinations import biplot
from archclust.export.plot.output import save
from archclust.export.plot.rows import memberships, silhouette
from archclust.export.plot.stratigraphy import zones
from archclust.export.plot.table import FIGURES, applicable, render
from archclust.export.plot.trees import dendrogram

__all__ = [
    "FIGURES",
    "applicable",
    "biplot",
    "criterion",
    "curve",
    "dendrogram",
    "memberships",
    "percolation",
    "plan",
    "profiles",
    "render",
    "save",
    "section",
    "silhouette",
    "similarity",
    "weight_curve",
    "zones",
]
