"""The methods of clustering: one table, and the functions that fit the core to it."""

from archclust.methods.fitting import NOISE, Fit, MethodOptions, check_k
from archclust.methods.hierarchies import cut_tree
from archclust.methods.table import METHODS, Method, check_method, default_method, each_table

__all__ = [
    "METHODS",
    "NOISE",
    "Fit",
    "Method",
    "MethodOptions",
    "check_k",
    "check_method",
    "cut_tree",
    "default_method",
    "each_table",
]
