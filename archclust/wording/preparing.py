"""The words of the notes on coordinates, and preparing the rows."""

WARNINGS = {
    "not_located": "The table was taken without its location. {reason}",
    "no_location": "There is no location for {rows}.",
    "far_locations": "{rows:# location lies/locations lie} far from all others, and may be "
    "mistyped: {rows}, at {places:5}.",
    "outside_crs": "The coordinates lie well outside the area that {crs} is made for. If they are "
    "in another CRS, or on a site grid, say so with crs.",
    "left_out": "Left out {rows:# row} ({reason}): {rows}.",
    "costly_columns": "Most rows were left out for want of {names}. To keep them, leave that out "
    "instead: without={without}.",
    "undetected_dropped": "Not used, being below detection in most rows: {names}. That is as if "
    "without={without} had been given; an empty without keeps every column.",
    "mostly_undetected": "Below detection in most rows: {names}. The stand-in values can form a "
    "cluster; without={without} leaves them out.",
    "absences_alike": "Nothing is present in {rows}. The metric {metric} counts them as alike, so "
    "they may form a cluster; jaccard sets them aside.",
    "not_in_matrix": "The matrix lacks {rows}: .status says why.",
    "not_in_neighborhoods": "Not counted, for want of a place or {name}: {rows}.",
    "coordinates_as_numbers": "The kind, transform or metric was applied to {names} too. If they "
    "are coordinates, give location_weight, so that they count as ground distance.",
}

CHOICES = {
    "counts": "Each location weighs as its {name}: {total:,.10g} in all.",
    "coordinates": "Coordinates: {sources}.",
    "geometry_column": "The geometry was read from {name!r}.",
    "geometry_replaced": "The layer's own geometry was replaced by points from x and y.",
    "geometry_renamed": "The column 'geometry' was renamed {name!r}, to make room for the shapes.",
    "several_pairs": "The table has {pairs:#} sets of coordinates: {pairs:4}. To use its "
    "location, say which with x and y when it is read.",
    "not_coordinates": "{x!r} and {y!r} seem to hold {what}, and were not taken as coordinates. If "
    "they are, give them as x and y.",
    "grid_references": "Each British grid reference in {name!r} was placed at the middle of its "
    "square.",
    "lone_locations": "{rows:# location lies/locations lie} far from all others: {rows}, at "
    "{places:5}.",
    "commas_in_degrees": "In {column!r}, commas were read as the decimal marks of degrees.",
    "not_height": "{name!r} was not taken as z. {reason}",
    "angles": "In {column!r}, angles were turned into decimal degrees.",
    "minutes": "{column!r} was completed by {parts!r}.",
    "hemisphere": "Where {name!r} says {side}, degrees were made negative.",
    "mirrored": "{name!r} grows toward the {side}, so maps reverse that axis to keep north up.",
    "local_grid": "There is no CRS, so the coordinates are a local grid in their own units. If "
    "they are degrees or a national grid, give crs.",
    "crs_unused": "crs was not used: the table has no coordinates.",
    "crs_from_names": "From the columns' names, the CRS was taken to be {crs}.",
    "crs_from_cells": "From what {name!r} holds, the CRS was taken to be {crs}.",
    "crs_overridden": "The layer says that it is in {stated}. Its coordinates were taken, "
    "unconverted, to be in {crs}.",
    "crs_converted": "A layer was converted from {source} to {target}.",
    "crs_shared": "One layer is in {crs} and the other has no CRS. Their coordinates overlap, so "
    "they were taken to be on the same grid.",
    "kind": "Treated as {description} (kind {kind}), because {reason}.",
    "empty_column": "Column {column} is empty, and was not used.",
    "zero_weight": "Column {column} has weight 0, and was not used.",
    "constant_columns": "Dropped as constant, the same in every row: {names}.",
    "default_transform": "transform does not name {names}: the default, {transform}, applies.",
    "filled": "Filled {count:# missing cell} with {filling}.",
    "blanks_as_zero": "Blank cells were read as 0, since their rows add up without them.",
    "zeros_undetected": "In {column!r}, {count:# zero} counted as below a detection limit of "
    "{limit:g}, the column's lowest.",
    "components": "Kept {count:# axis/axes}; components= changes that.",
    "power": "The power of Minkowski's distance is {power:g}; power= sets it.",
    "ground_distances": "Distances between locations are {description}.",
    "centroids": "Lines, polygons and multipoints are placed at their centroids.",
    "location_weight": "location_weight is {weight}; weight_curve shows what others would do.",
    "grid_cells": "The rows are grid cells, {size:g} {unit} wide.",
    "neighborhoods": "Each row is the percentage of each {name} within {radius:g} {unit}.",
    "sequence": "Only levels adjacent in {name} were merged.",
    "polygons_meet": "Only polygons within {tolerance:g} {unit} of each other were merged.",
    "nearest_neighbors": "Rows were merged only through their {count} nearest neighbors.",
}
