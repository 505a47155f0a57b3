"""Corrections of p-values for their number."""

import numpy as np

from archclust.core import Floats


def holm(p_values: Floats) -> Floats:
    """Correct p-values for their number (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def false_discovery_rates(p_values: Floats) -> Floats:
    """Correct p-values so that a known share of the findings is false (Benjamini & Hochberg)."""
    order, adjusted = np.argsort(-p_values, kind="stable"), np.empty(len(p_values))
    scaled = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(scaled)
    return np.minimum(adjusted, 1.0)
