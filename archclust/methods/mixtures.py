"""The methods that fit mixtures: groups of measurements, concentrations of finds, and gmm."""

from typing import NamedTuple

import numpy as np

from archclust.core import Booleans, Floats, Integers
from archclust.core.mixtures import concentrations, em, levels, selection
from archclust.core.mixtures.em import Mixture
from archclust.core.mixtures.model import DIAGONAL, FULL, SPHERICAL, Model
from archclust.core.partitions.kmeans import rough_labels
from archclust.core.row_blocks import RowBlocks, as_blocks
from archclust.errors import InputError
from archclust.features import recording
from archclust.features.prepared import Prepared
from archclust.features.space import Space
from archclust.features.spatial.ground import Ground, each_place_once, on_plane, spots, to_units
from archclust.keywords import MethodOptions
from archclust.methods.fitting import NOISE, Fit, limit_notes, sweep_kmeans
from archclust.notes import Note

#: A mixture is chosen on at most this many rows, and its scale on fewer. Locations get more.
SEARCH_ROWS, SCALE_ROWS, PLACE_ROWS = 1500, 400, 4000
#: Added to every variance of gmm, as a share of the column's own.
_FLOOR = 1e-4
#: gmm stops when a row's log-likelihood gains less than this, about as mclust does.
_TOLERANCE = 1e-4
_BLOCK_ROWS = 20_000

_SHAPES = {SPHERICAL: "spherical", DIAGONAL: "diagonal", FULL: "full"}


def _likeliest(mixture: Mixture, groups: Integers, points: Floats) -> Integers:
    """Each row's group, given each component's. The background's rows get NOISE."""
    k = groups.max() + 1
    members = em.as_shares(np.append(groups, k), k)
    blocks = np.array_split(points, len(points) // _BLOCK_ROWS + 1)
    labels = np.concatenate([(members @ mixture.predict(one)[0]).argmax(axis=0) for one in blocks])
    return np.where(labels == k, NOISE, labels)


class _Scaled(NamedTuple):
    """Rows as z-scores, the least variance of each column, and the log of the change in density."""

    points: Floats
    floors: Floats
    log_jacobian: float


def _scaled(points: Floats, rows: Integers) -> _Scaled:
    """Equal values must not pass for a tight group, so no component is narrower than their step.

    Values on a floor are moved up to the next, and the step there is taken as half a deviation.
    """
    points, floors = points.copy(), np.zeros(points.shape[1])
    for column, cells in enumerate(points.T):
        values = np.unique(cells[rows])
        step = np.median(np.diff(values)) if len(values) > 1 else 1.0
        if recording.at_floor(cells[rows]).sum() > max(3, len(rows) / 20):
            np.maximum(cells, values[1], out=cells)
            step = max(step, cells[rows].std() / 2)
        floors[column] = step**2 / 4
    spreads = np.sqrt(points[rows].var(axis=0) + floors)
    points -= points[rows].mean(axis=0)
    points /= spreads
    return _Scaled(points, floors / spreads**2, -len(rows) * float(np.log(spreads).sum()))


def _independent(points: Floats) -> Booleans:
    """The columns that do not follow from those before, as the last of the log-ratios does."""
    if len(points) <= 2 * points.shape[1]:
        return np.ones(points.shape[1], bool)
    left = np.linalg.qr(points).R.diagonal() ** 2 / len(points)
    return (left > 1e-8) | (left.max() <= 1e-8)


def _searched_rows(prepared: Prepared, most: int) -> Integers:
    values = prepared.rows.values if prepared.rows.values.size else prepared.space.points
    rows = recording.even_sample(values, 4 * most)
    if copies := recording.originals(values[rows], np.ones(values.shape[1], bool)):
        rows = rows[copies[0]]
    return rows[recording.even_sample(values[rows], most)]


def columns_for_logs(prepared: Prepared) -> Booleans:
    """The positive columns, if a mixture of their logarithms fits better (Box & Cox 1964)."""
    values = prepared.rows.values
    positive = values.min(axis=0) > 0
    if not positive.any():
        return positive
    values = values[_searched_rows(prepared, SCALE_ROWS)][:, positive]
    scores = []
    for cells, log_jacobian in ((values, 0.0), (np.log(values), -np.log(values).sum())):
        scaled = _scaled(cells, np.arange(len(cells)))
        mixture = selection.rough_mixture(scaled.points, scaled.floors)
        scores.append(mixture.icl + scaled.log_jacobian + log_jacobian)
    return positive & (scores[1] > scores[0])


def find_groups(prepared: Prepared, k: int | None) -> Fit:
    """The groups of the mixture that suits the rows best, or its `k` components."""
    if k == 1:
        return Fit(np.zeros(len(prepared), np.int64))
    rows = _searched_rows(prepared, SEARCH_ROWS)
    points, floors, _ = _scaled(prepared.space.points, rows)
    kept = _independent(points[rows])
    sample = points[rows][:, kept]
    mixture, criterion = selection.best_mixture(sample, floors[kept], k)
    if mixture is None:
        raise InputError(f"No mixture of {k} components suits these rows. Give a smaller k.")
    groups = np.arange(k) if k else selection.groups(sample, mixture)
    model = mixture.model
    described = Note.of(
        "mixture_model",
        criterion=criterion,
        components=mixture.k,
        tails="Gaussian" if np.isinf(model.degrees) else "long-tailed (t)",
        shape=("a shared " if model.is_shared else "its own ") + _SHAPES[model.shape],
    )
    joined = (Note.of("components_joined"),) if groups.max() + 1 < mixture.k else ()
    return Fit(
        _likeliest(mixture, groups, points[:, kept]),
        notes=(described, *joined),
        overlaps=criterion == "BIC",
    )


def _places_to_fit(points: Floats) -> Floats:
    """Finds recorded by square are spread over it. Other rows that share a spot count once."""
    points = points[each_place_once(points)]
    sample = points[recording.even_sample(points, PLACE_ROWS)]
    if len(distinct := spots(sample)[0]) == len(sample):
        return sample
    step = recording.lattice_step(spots(points[:, :2])[0])
    widths = [step, step, *(np.diff(np.unique(z)).min(initial=step) for z in distinct.T[2:])]
    return sample + np.random.default_rng(0).uniform(-0.5, 0.5, sample.shape) * widths


def _in_units(prepared: Prepared) -> tuple[Floats, Floats, float]:
    """All places and a sample of them, near 0 and 1 in size, and the density of an even scatter."""
    projection = prepared.recipe.projection
    assert projection is not None
    points = on_plane(projection, prepared.rows.places)
    if points.shape[1] == 3 and not np.ptp(points[:, 2]):
        points = points[:, :2]
    if prepared.weights is None or prepared.units is None:
        sample = _places_to_fit(points)
    else:
        sample = prepared.units.scattered(prepared.positions, points, PLACE_ROWS)
    middle, scaling, log_volume = to_units(sample)
    log_density = Ground.of(sample, prepared.boundary, projection).log_density + log_volume
    return (points - middle) @ scaling, (sample - middle) @ scaling, log_density


def find_concentrations(prepared: Prepared, k: int | None) -> Fit:
    """All the concentrations among a background, or the same joined into `k`."""
    points, sample, log_density = _in_units(prepared)
    if len(sample) < 2 * concentrations.LEAST_ROWS:
        if k and k > 1:
            raise InputError("There are too few places to find concentrations. Use kmeans.")
        return Fit(np.zeros(len(points), np.int64))
    search = concentrations.best_single if k == 1 else concentrations.best_mixture
    mixture = search(sample, log_density)
    groups: Integers = np.unique(concentrations.groups(sample, mixture), return_inverse=True)[1]
    found = _likeliest(mixture, groups, sample)
    inside = np.flatnonzero(found != NOISE)
    if len(present := np.unique(found[inside])) > 2 or (k or 0) > 1:
        inside = inside[recording.even_sample(sample[inside], SEARCH_ROWS)]
        groups = _at_level(sample[inside], found[inside], groups, k)
    if not len(present):
        return Fit(np.zeros(len(points), np.int64))
    labels = _likeliest(mixture, groups, points)
    return Fit(labels, unclustered="background")


def _at_level(points: Floats, labels: Integers, groups: Integers, k: int | None) -> Integers:
    present, codes = np.unique(labels, return_inverse=True)
    if k and k > len(present):
        raise InputError(
            f"The finds hold {len(present)} concentrations, not {k}. To divide them into {k} "
            'regions, use method="kmeans".'
        )
    joined = list(levels.coarser(points, codes))[-k] if k else concentrations.clumps(points, codes)
    sets = np.full(groups.max() + 1, joined.max() + 1)  # For those that the sample lacks.
    sets[present] = joined
    return sets[groups]


def _moments(points: Floats) -> tuple[Floats, Floats]:
    """The rows less their mean, and each column's standard deviation, or 1 if it has none."""
    columns = np.ascontiguousarray(points.mT)
    columns = columns - columns.mean(axis=-1, keepdims=True)
    spreads = np.sqrt(np.einsum("...i,...i", columns, columns) / columns.shape[-1])
    return columns.mT, np.where(np.ptp(columns, axis=-1) > 0, spreads, 1.0)


def fit_gmm(space: Space, k: int, options: MethodOptions) -> Fit:
    """Gaussians of any shape: the best from k-means, from z-scores, and from splitting."""
    if len(space) < 2:  # As a bootstrap sample may be.
        raise InputError("A mixture needs at least two rows.")
    starts, model = options.starts or (5 if len(space) <= 20_000 else 1), Model()
    points, spreads = _moments(space.points)
    scores = points / spreads
    labelings = [
        rough_labels(rows, k, options.seed + start, 1 if start else 10)
        for start in range(starts)
        for rows in ([scores] if start or starts == 1 else [scores, points])
    ]
    blocks, floors, most = (
        as_blocks(scores),
        np.full(len(spreads), _FLOOR),
        options.max_iterations or 500,
    )
    if starts > 1:
        rows = recording.even_sample(scores, SCALE_ROWS)
        if shared := selection.Search(scores[rows], floors).with_k(k, Model(is_shared=True)):
            labelings.append(shared.predict(scores)[0].argmax(axis=0))
    fits = [
        em.fit(
            blocks,
            em.as_shares(labels, k),
            model,
            floors,
            max_iterations=most,
            tolerance=_TOLERANCE,
        )
        for labels in labelings
    ]
    # A component with too few rows for its covariance is likely only because it is flat.
    least = [np.bincount(fit.labels, minlength=k).min() for fit in fits]
    ranks = [(min(n, len(spreads) + 1), f.log_likelihood) for n, f in zip(least, fits, strict=True)]
    best = fits[ranks.index(max(ranks))]
    if not max(least):
        raise InputError(f"Not each of {k} Gaussians is the likeliest for a row. Give a smaller k.")
    return Fit(
        best.labels,
        len(points) * np.log(spreads).sum() - best.log_likelihood,
        membership=np.ascontiguousarray(best.shares[:-1].T),
        notes=limit_notes(best.converged),
        chosen=(("starts", starts),),
    )


def sweep_gmm(spaces: Space, ks: Integers, seeds: Integers, options: MethodOptions) -> Integers:
    """The test needs thousands of rough fits: five rounds of EM from k-means."""
    labels = sweep_kmeans(spaces, ks, seeds, options)
    points, spreads = _moments(spaces.points)
    stack, present = as_blocks(points)
    for values, floors, own in zip(stack, _FLOOR * spreads**2, labels, strict=True):
        em.relabel(RowBlocks(values, present), Model(), ks, floors, 5, own)
    return labels
