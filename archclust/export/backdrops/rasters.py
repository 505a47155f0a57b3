"""Georeferenced images, warped to a map's window by rasterio."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS

from archclust.core import Floats
from archclust.errors import InputError
from archclust.export.backdrops.window import Window

#: Each is opened by its own driver alone, since some others follow links over the network.
DRIVERS = {
    **dict.fromkeys((".tif", ".tiff"), "GTiff"),
    **dict.fromkeys((".jpg", ".jpeg"), "JPEG"),
    **{".png": "PNG", ".jp2": "JP2OpenJPEG", ".asc": "AAIGrid", ".img": "HFA"},
}
#: GDAL warps only from one CRS to another, so this one stands for a local grid on both sides.
_LOCAL = CRS.from_epsg(3857)
#: Numbers are shaded from black to white between these percentiles.
_STRETCH = (2, 98)
_FEWEST_PIXELS = 512


class Picture(NamedTuple):
    """Rows of red, green, blue and opacity, from the greatest y down; and their bounds."""

    pixels: NDArray[np.uint8]
    bounds: Floats


@contextmanager
def _opened(source: Any) -> Iterator[Any]:
    if not isinstance(source, Path):
        yield source
        return
    try:
        import rasterio
    except ImportError:
        raise InputError(
            f'{source.name} is a raster, which needs rasterio: install archclust with its "raster" '
            "extra, or run pip install rasterio."
        ) from None
    try:
        with (
            warnings.catch_warnings(
                action="ignore", category=rasterio.errors.NotGeoreferencedWarning
            ),
            rasterio.Env(CPL_VSIL_CURL_ALLOWED_FILENAME="none"),
            rasterio.open(source, driver=DRIVERS[source.suffix.lower()]) as dataset,
        ):
            yield dataset
    except rasterio.errors.RasterioError as error:
        raise InputError(f"{source.name} cannot be read as a raster ({error}).") from None


@dataclass(frozen=True, eq=False)
class Raster:
    """A file or an open rasterio dataset, and the ground that it covers."""

    name: str
    source: Any
    extent: Window

    @classmethod
    def of(cls, name: str, source: Any, crs: CRS | None) -> Self:
        """`crs` is the table's. Where either has none, they are taken to share their grid."""
        with _opened(source) as dataset:
            if dataset.transform.is_identity:
                raise InputError(
                    f"The backdrop {name} is not georeferenced. Put its world file beside it, or "
                    "save it as a GeoTIFF with QGIS's Georeferencer."
                )
            rows, columns = [0, 0, dataset.height, dataset.height], [0, dataset.width] * 2
            x, y = np.array(dataset.xy(rows, columns, offset="ul"))
            own = CRS(dataset.crs.to_wkt()) if dataset.crs and crs else crs
        return cls(name, source, Window(own, np.array([x.min(), y.min(), x.max(), y.max()])))

    def picture(self, window: Window, most_pixels: int) -> Picture | None:
        """The part that lies in the window, with at most so many pixels on its longer side."""
        from rasterio.enums import ColorInterp, Resampling
        from rasterio.transform import from_bounds
        from rasterio.vrt import WarpedVRT

        own = self.extent.bounds_in(window.crs)
        low, high = np.maximum(own, window.bounds)[:2], np.minimum(own, window.bounds)[2:]
        if (low >= high).any():
            return None
        is_local = window.crs is None or self.extent.crs is None
        with _opened(self.source) as dataset:
            longest = min(max(*dataset.shape, _FEWEST_PIXELS), most_pixels)
            width, height = np.ceil(longest * (high - low) / (high - low).max()).astype(int)
            has_palette = dataset.colorinterp[0] == ColorInterp.palette
            with WarpedVRT(
                dataset,
                src_crs=_LOCAL if is_local else self.extent.crs,
                crs=_LOCAL if is_local else window.crs,
                transform=from_bounds(*low, *high, width, height),
                width=width,
                height=height,
                add_alpha=ColorInterp.alpha not in dataset.colorinterp,
                resampling=Resampling.nearest if has_palette else Resampling.bilinear,
            ) as warped:
                bands = warped.read([1, 2, 3] if warped.count > 3 else [1])
                is_shown = warped.read(warped.colorinterp.index(ColorInterp.alpha) + 1) > 0
            is_shown &= np.isfinite(bands).all(axis=0)
            if not is_shown.any():
                return None
            if has_palette:
                colors = np.array([*dataset.colormap(1).values()], np.uint8)[bands[0], :3]
            else:
                colors = np.moveaxis(_shades(bands, is_shown), 0, -1)
        pixels = np.dstack([np.broadcast_to(colors, (height, width, 3)), 255 * is_shown])
        return Picture(pixels.astype(np.uint8), np.append(low, high))


def _shades(bands: NDArray[Any], is_shown: NDArray[np.bool_]) -> NDArray[Any]:
    """Bytes as they are, and other numbers, such as heights, stretched to fill a byte."""
    if bands.dtype == np.uint8:
        return bands
    low, high = np.percentile(bands[:, is_shown], _STRETCH)
    return 255 * np.clip(np.nan_to_num((bands - low) / (high - low or 1)), 0, 1)
