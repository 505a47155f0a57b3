"""Figures for print. Each takes `ax=None` and returns matplotlib's Axes."""

from archclust.plot.by_cluster import criterion, profiles
from archclust.plot.curves import curve, percolation, ripley, weight_curve
from archclust.plot.diagnostics import biplot, memberships, silhouette
from archclust.plot.figures import FIGURES, applicable, render, save
from archclust.plot.maps.plan import plan
from archclust.plot.maps.section import section
from archclust.plot.provenance import pairs
from archclust.plot.stratigraphy import zones
from archclust.plot.trees import dendrogram, similarity

__all__ = ["FIGURES", "applicable", "render", "save"]
__all__ += ["biplot", "criterion", "curve", "dendrogram", "memberships", "percolation", "plan"]
__all__ += ["profiles", "section", "silhouette", "similarity", "weight_curve", "zones"]
__all__ += ["pairs", "ripley"]
