"""Coordinate reference systems: naming, checking and aligning them."""

from typing import Any

import geopandas as gpd
import numpy as np
from pyproj import CRS
from pyproj.exceptions import ProjError

from archclust.errors import InputError
from archclust.notes import note

LOCAL = "local"
HOW_TO_DECLARE = "crs (such as 'EPSG:32633', or 'local' for a site grid)"


def parse_crs(crs: Any) -> CRS | None:
    """Read the user's `crs`: whatever pyproj takes, or "local" for none."""
    if crs is None or (isinstance(crs, str) and crs.strip().casefold() == LOCAL):
        return None
    try:
        return CRS.from_user_input(int(crs) if str(crs).isdecimal() else crs)
    except ProjError:
        raise InputError(f"{crs!r} is not a known CRS. Correct {HOW_TO_DECLARE}.") from None


def crs_name(crs: CRS | None) -> str:
    """Name a CRS for people: "WGS 84 (EPSG:4326)"."""
    if crs is None:
        return "none (a local grid)"
    code = crs.to_authority(min_confidence=100)
    return f"{crs.name} ({':'.join(code)})" if code else crs.name


def align(layer: gpd.GeoDataFrame, to: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Bring a layer to the CRS of another.

    Where only one of them has a CRS, they are taken to share it if their extents overlap.
    """
    if layer.crs == to.crs:
        return layer
    if layer.crs is not None and to.crs is not None:
        step = f"from {crs_name(layer.crs)} to {crs_name(to.crs)}"
        try:
            moved = layer.to_crs(to.crs)
        except ProjError:
            raise InputError(f"A layer cannot be converted {step}. Check both CRSs.") from None
        if np.isinf(moved.total_bounds).any():
            raise InputError(f"A layer falls off the map when converted {step}. Check both CRSs.")
        note("crs_converted", source=crs_name(layer.crs), target=crs_name(to.crs))
        return moved
    known = crs_name(layer.crs or to.crs)
    ours, theirs = layer.total_bounds, to.total_bounds
    if (ours[:2] > theirs[2:]).any() or (theirs[:2] > ours[2:]).any():
        raise InputError(
            f"One layer is in {known}, the other has no CRS, and their coordinates do not overlap. "
            "Say what the other's coordinates are with crs, when it is read."
        )
    note("crs_shared", crs=known)
    return layer.set_crs(to.crs, allow_override=True)
