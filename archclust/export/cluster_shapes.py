"""The center, outline and RMS circle of each cluster, as layers in the table's CRS.

Each function gives one row per cluster, with `cluster`, `size` and `color` (and `name`, where the
clusters have names), or None where the table has no geometry. A cluster none of whose rows has a
location keeps its row, without a shape.
"""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from archclust.core import Floats, Integers
from archclust.export.files.members import free_names
from archclust.export.legends import colors
from archclust.features.spatial.projection import EARTH_RADIUS, Projection, Shapes
from archclust.result import Clustering

CIRCLE_VERTICES = 72
#: Below this a radius is the rounding error of rows on one spot.
SMALLEST_RADIUS = 1e-8
#: A hull without area is widened by this share of the whole layer's extent.
THIN_MARGIN = 0.005
#: On the globe a hull is drawn in steps of at most this many metres, so that it bends with the map.
LONGEST_STEP = 50_000.0
#: Mercator's projection never reaches the poles.
LAST_PROJECTED_LATITUDE = 89.5
#: A concave hull is drawn on a grid of this many steps, around at least this many points. It keeps
#: edges up to this share of the longest, and is used if it has under this share of the area.
CONCAVE_STEPS, CONCAVE_POINTS, CONCAVE_RATIO, CONCAVE_AREA = 100, 25, 0.3, 0.6
#: A hole is cut where ground within it lies this many steps from every point.
HOLE_STEPS = 10


def center_points(result: Clustering) -> gpd.GeoDataFrame | None:
    """Each cluster's medoid, or else its mean location, with the values of `result.centers`."""
    projection = result.projection
    if projection is None:
        return None
    if result.medoid_positions is None:
        middles = _mean_places(result, projection, weighted=True)
    else:
        middles = projection.places(result.table.geometry.iloc[result.medoid_positions])
    coordinates = projection.coordinates(middles)
    if _western_edge(result, projection) == 0:
        coordinates[:, 0] %= 360
    points = shapely.points(coordinates)
    points[~np.isfinite(coordinates).all(axis=1)] = None
    return _layer(result, points, result.centers)


def outlines(result: Clustering) -> gpd.GeoDataFrame | None:
    """Each cluster's convex hull; for contiguous regions and grid cells, their merged shapes.

    A concentration that is far from convex, such as a ring, is followed. Where location was
    clustered, outlines end at the boundary.

    A hull of one point, or of points on a line, is widened a little, so that all are polygons.
    """
    projection = result.projection
    if projection is None:
        return None
    shapes = np.asarray(result.table.geometry.array)[result.prepared.positions]
    drawn = (result.codes >= 0) & ~shapely.is_missing(shapes) & ~shapely.is_empty(shapes)
    shapes, codes = shapes[drawn], result.codes[drawn]
    polygons, follows = np.full(result.k, None, object), result.method.parts_by_valleys
    is_mosaic = result.prepared.space.edges is not None or "category" in result.settings
    if is_mosaic and (shapely.get_dimensions(shapes) == 2).all():
        for code, rows in pd.Series(codes).groupby(codes).indices.items():
            polygons[code] = shapely.union_all(repaired(shapely.force_2d(shapes[rows])))
    elif len(shapes):
        vertices, owners = shapely.get_coordinates(shapes, return_index=True)
        finite = np.isfinite(vertices).all(axis=1)
        present, groups = np.unique(codes[owners[finite]], return_inverse=True)
        paths = _paths(vertices[finite], groups)
        if projection.kind == "globe":
            middles = _mean_places(result, projection, weighted=False)[present]
            hulls = _hulls_on_globe(
                gpd.GeoSeries(paths, crs=projection.crs), middles, projection, follows
            )
            polygons[present] = from_degrees(hulls, projection, _western_edge(result, projection))
        else:
            polygons[present] = _hulls(paths, _margin(paths))
            if follows:
                polygons[present] = list(map(_following, paths, polygons[present]))
    if result.boundary is not None and result.recipe.is_location:
        inside = shapely.intersection(polygons, result.boundary.union_all())
        has_area = shapely.area(inside) > 0
        polygons[has_area] = shapely.buffer(inside[has_area], 0)  # Without stray lines.
    return _layer(result, polygons)


def radius_circles(result: Clustering) -> gpd.GeoDataFrame | None:
    """A circle of each cluster's RMS radius about its mean. None unless clustered by location."""
    projection = result.projection
    if projection is None or result.rms_radius is None:
        return None
    middles = _mean_places(result, projection, weighted=False)[:, : projection.flat_width]
    radii = result.rms_radius.to_numpy()
    angles = np.linspace(0, 2 * np.pi, CIRCLE_VERTICES, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    if projection.kind == "globe":
        rings = _rings_on_globe(middles, radii, circle).reshape(-1, 3)
        degrees = in_degrees(projection).coordinates(rings).reshape(result.k, CIRCLE_VERTICES, 2)
        polygons = from_degrees(
            shapely.polygons(degrees), projection, _western_edge(result, projection)
        )
    else:
        rings = (middles[:, None] + radii[:, None, None] * circle).reshape(-1, 2)
        polygons = shapely.polygons(
            projection.coordinates(rings).reshape(result.k, CIRCLE_VERTICES, 2)
        )
    polygons[(radii < SMALLEST_RADIUS) | (shapely.area(polygons) == 0)] = None
    return _layer(result, polygons)


def _layer(
    result: Clustering, shapes: Shapes, values: pd.DataFrame | None = None
) -> gpd.GeoDataFrame:
    table = pd.DataFrame({"cluster": np.arange(1, result.k + 1)})
    if result.names:
        table["name"] = result.names
    table["size"], table["color"] = result.sizes.to_numpy(), colors(result.k)
    if result.finds is not None:
        table["finds"] = result.finds.to_numpy()
    if result.rms_radius is not None:
        table["rms_radius"] = result.rms_radius.to_numpy()
    if values is not None:
        names = free_names(values.columns, [*table.columns, "geometry"])
        table = table.join(values.set_axis(names, axis=1).reset_index(drop=True))
    return gpd.GeoDataFrame(table, geometry=gpd.GeoSeries(shapes, crs=result.table.crs))


def _mean_places(result: Clustering, projection: Projection, *, weighted: bool) -> Floats:
    """Mean places by cluster. Weighted by membership, they are a fuzzy method's own centers."""
    positions, places = result.prepared.positions, result.prepared.rows.places
    if not places.shape[1]:
        places = projection.places(result.table.geometry.iloc[positions])
    elif weighted and (weights := result.center_weights) is not None:
        weights = (
            weights if result.prepared.weights is None else weights * np.c_[result.prepared.weights]
        )
        return weights.T @ places / weights.sum(axis=0)[:, None]
    owners = result.prepared.finds()[1]
    return (
        pd.DataFrame(places[owners])
        .groupby(result.codes[owners])
        .mean()
        .reindex(range(result.k))
        .to_numpy()
    )


def _western_edge(result: Clustering, projection: Projection) -> float:
    """0 for a layer whose longitudes run from 0 to 360, as in the Pacific; otherwise -180."""
    crs = projection.crs
    is_degrees = crs and crs.is_geographic and np.isclose(projection.scale, np.pi / 180)
    return 0.0 if is_degrees and result.table.total_bounds[2] > 180 else -180.0


def _paths(vertices: Floats, groups: Integers) -> Shapes:
    """One line through the vertices of each group: far cheaper to build than as many points."""
    firsts = np.unique(groups, return_index=True)[1]
    rows = np.concatenate([firsts, np.arange(len(groups))])
    rows = rows[np.argsort(groups[rows], kind="stable")]
    return shapely.linestrings(vertices[rows], indices=groups[rows])


def _spans(shapes: Shapes) -> Floats:
    west, south, east, north = shapely.bounds(shapes).T
    return np.hypot(east - west, north - south)


def _margin(shapes: Shapes) -> float:
    west, south, east, north = shapely.total_bounds(shapes)
    return THIN_MARGIN * (float(np.hypot(east - west, north - south)) or 1.0)


def _hulls(paths: Shapes, margin: float) -> Shapes:
    hulls = shapely.convex_hull(paths)
    thin = shapely.area(hulls) <= 1e-6 * _spans(hulls) ** 2
    hulls[thin] = shapely.buffer(hulls[thin], margin, quad_segs=4)
    return hulls


def _following(path: shapely.Geometry, hull: shapely.Geometry) -> shapely.Geometry:
    """A concave hull (Duckham et al. 2008), where it has far less area than the convex one."""
    step = float(_spans(np.array([hull]))[0]) / CONCAVE_STEPS
    cells = pd.unique((shapely.get_coordinates(path) / step).round() @ [1, 1j])
    if len(cells) < CONCAVE_POINTS:
        return hull
    points, reach = np.column_stack([cells.real, cells.imag]) * step, HOLE_STEPS * step
    concave = shapely.concave_hull(shapely.multipoints(points), CONCAVE_RATIO).buffer(step, 2)
    # Swelling and shrinking again fills the notches between stray finds.
    swollen = shapely.Polygon(concave.buffer(2 * reach, 4).exterior)
    concave = swollen.buffer(-2 * reach, 4).union(concave)
    concave = concave.difference(_voids(concave, points, step).buffer(0.8 * reach))
    return (
        concave
        if concave.area < CONCAVE_AREA * hull.area and concave.geom_type == "Polygon"
        else hull
    )


def _voids(outline: shapely.Geometry, points: Floats, step: float) -> shapely.Geometry:
    """The ground that is HOLE_STEPS from every point, and that the outline encloses."""
    from scipy.ndimage import distance_transform_edt, label

    corner = points.min(axis=0) - 2 * step
    cells = np.rint((points - corner) / step).astype(int)
    is_empty = np.ones(cells.max(axis=0) + 3, bool)
    is_empty[tuple(cells.T)] = False
    x, y = corner[:, None, None] + step * np.indices(is_empty.shape)
    parts = label(is_far := distance_transform_edt(is_empty) > HOLE_STEPS)[0]
    is_far &= ~np.isin(parts, parts[~shapely.contains_xy(outline, x, y)])
    far = np.argwhere(is_far)
    voids = shapely.coverage_union_all(shapely.box(*(far - 0.5).T, *(far + 0.5).T))
    return shapely.transform(voids.buffer(0).simplify(1), lambda places: corner + step * places)


def _hulls_on_globe(
    paths: gpd.GeoSeries, middles: Floats, projection: Projection, follows: bool
) -> Shapes:
    """Hulls in degrees. Each is drawn on a plane that touches the globe near its cluster."""
    margin = min(_margin(projection.flatten(paths)), LONGEST_STEP / 5)
    touching = np.radians(np.round(in_degrees(projection).coordinates(middles)[:, :2] / 30) * 30)
    hulls = np.empty(len(paths), object)
    for origin in np.unique(touching, axis=0):
        near = (touching == origin).all(axis=1)
        plane = replace(projection, origin=tuple(origin))
        flat = _hulls(lines := plane.flatten(paths[near]), margin)
        if follows:
            flat = shapely.polygons(shapely.get_exterior_ring(list(map(_following, lines, flat))))
        spans = _spans(flat)
        # Straight steps in degrees cut corners, so leave room for the outermost members.
        flat = shapely.buffer(flat, spans / 1000, quad_segs=1)
        flat = _within_globe(flat)
        flat = shapely.segmentize(flat, np.minimum(spans / 32, LONGEST_STEP))
        hulls[near] = in_degrees(plane).unflatten(shapely.orient_polygons(flat)).to_numpy()
    return hulls


def _within_globe(polygons: Shapes) -> Shapes:
    """The whole globe is a disc on the plane, whose rim is one point: the far side."""
    disc = shapely.Point(0, 0).buffer(1.9999 * EARTH_RADIUS, quad_segs=256)
    beyond = ~shapely.contains(disc, polygons)
    polygons[beyond] = shapely.intersection(polygons[beyond], disc)
    return polygons


def _rings_on_globe(middles: Floats, radii: Floats, circle: Floats) -> Floats:
    """Places at a straight-line distance of `radii` from each middle, counterclockwise."""
    core = np.array([0, 0, -EARTH_RADIUS])
    up = middles - core
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    first = np.cross(np.eye(3)[np.abs(up).argmin(axis=1)], up)
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    around = circle @ np.stack([first, np.cross(up, first)], axis=1)
    arcs = 2 * np.arcsin(np.minimum(radii / (2 * EARTH_RADIUS), 1))[:, None, None]
    return core + EARTH_RADIUS * (np.cos(arcs) * up[:, None] + np.sin(arcs) * around)


def in_degrees(projection: Projection) -> Projection:
    """The same places, with coordinates in degrees of longitude and latitude."""
    return replace(projection, crs=CRS.from_epsg(4326), scale=np.radians(1.0))


def from_degrees(polygons: Shapes, projection: Projection, west: float) -> Shapes:
    """Put counterclockwise polygons in the layer's CRS, on a map whose left edge is at `west`."""
    polygons = shapely.transform(
        polygons, lambda xy: np.column_stack([(xy[:, 0] - west) % 360 + west, xy[:, 1]])
    )
    left, _, right, _ = shapely.bounds(polygons).T
    clockwise = ~shapely.is_ccw(shapely.get_exterior_ring(polygons))
    inside_out = clockwise & (shapely.area(polygons) > 1e-6)
    for position in np.flatnonzero((right - left > 180) | inside_out):
        polygons[position] = _cut_at_edge(shapely.get_coordinates(polygons[position]), west)
    if projection.crs is None or projection.crs.is_geographic:
        return shapely.transform(polygons, lambda xy: xy * (np.radians(1.0) / projection.scale))
    project = Transformer.from_crs(
        projection.crs.geodetic_crs, projection.crs, always_xy=True
    ).transform
    limit = LAST_PROJECTED_LATITUDE
    return shapely.transform(
        polygons, lambda x, y: project(x, np.clip(y, -limit, limit)), interleaved=False
    )


def _cut_at_edge(ring: Floats, west: float) -> shapely.Geometry:
    """The ground to the left of a ring, in pieces that each lie within the map."""
    ring = np.column_stack([np.unwrap(ring[:, 0], period=360), ring[:, 1]])
    turns = round((ring[-1, 0] - ring[0, 0]) / 360)
    if turns:
        ring = np.vstack([ring, [ring[-1, 0], 90 * turns], [ring[0, 0], 90 * turns]])
    world = shapely.box(west, -90, west + 360, 90)
    copies = [shapely.Polygon(ring + np.array([360 * shift, 0])) for shift in range(-2, 3)]
    pieces = shapely.intersection(repaired(np.array(copies)), world)
    whole = shapely.union_all(pieces[shapely.area(pieces) > 0], grid_size=1e-10)
    holds_both_poles = not turns and not shapely.LinearRing(ring).is_ccw
    return world.difference(whole) if holds_both_poles else whole


def repaired(polygons: Shapes) -> Shapes:
    """Valid polygons, which overlays need."""
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)
