"""Figures for print. Each takes `ax=None` and returns matplotlib's Axes."""

from archclust.plot.biplots import biplot
from archclust.plot.by_cluster import profiles
from archclust.plot.comparisons import criterion
from archclust.plot.curves import curve, percolation, ripley, weight_curve
from archclust.plot.diagnostics import memberships, silhouette
from archclust.plot.figures import FIGURES, applicable, render, save
from archclust.plot.maps.plan import plan
from archclust.plot.maps.section import section
from archclust.plot.matrices import similarity
from archclust.plot.provenance import pairs
from archclust.plot.stratigraphy import zones
from archclust.plot.trees import dendrogram

__all__ = ["FIGURES", "applicable", "render", "save"]
__all__ += ["biplot", "criterion", "curve", "dendrogram", "memberships", "pairs", "percolation"]
__all__ += ["plan", "profiles", "ripley", "section", "silhouette", "similarity", "weight_curve"]
__all__ += ["zones"]
