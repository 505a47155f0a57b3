"""Bearings in degrees, whose means and spreads are taken round the circle (Mardia & Jupp 2000)."""

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers


def on_circle(degrees: Floats) -> Floats:
    """The cosine and the sine of each column of bearings, side by side."""
    radians = np.radians(degrees)
    return np.concatenate([np.cos(radians), np.sin(radians)], axis=-1)


def bearing(cosines: Floats, sines: Floats) -> Floats:
    """The direction of mean cosines and sines, from 0 to 360. NaN where they cancel."""
    degrees = np.degrees(np.arctan2(sines, cosines)).round(10) % 360
    return np.where(np.hypot(cosines, sines) > 1e-9, degrees, np.nan)


def turn(start: Floats, end: Floats) -> Floats:
    """The shorter way from one bearing to another: positive clockwise, up to 180."""
    return (end - start + 180) % 360 - 180


def summaries(degrees: Floats, codes: Integers, k: int) -> pd.DataFrame:
    """By cluster from 0: the `mean`, the circular standard `deviation`, and the `concentration`.

    That is the length of the mean vector: 1 where all point one way, and near 0 for no favorite.
    """
    means = pd.DataFrame(on_circle(degrees[:, None])).groupby(codes).mean().reindex(range(k))
    cosines, sines = means.to_numpy().T
    lengths = np.clip(np.hypot(cosines, sines), 1e-12, 1)
    deviations = np.degrees(np.sqrt(-2 * np.log(lengths))) + 0.0
    return pd.DataFrame(
        {"mean": bearing(cosines, sines), "deviation": deviations, "concentration": lengths}
    )
