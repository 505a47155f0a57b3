"""The number of clusters for a method that must be told it.

It is chosen on rows in an order of their own and with a fixed seed, so neither can change it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from archclust.core import Integers
from archclust.core.mixtures.levels import NEAR_BEST, near_best
from archclust.evaluation.randomization.borders import borders, pooled
from archclust.evaluation.randomization.statistics import Procedure, mean_silhouette
from archclust.features.recording import even_sample
from archclust.features.space import Space

MOST_K = 80
ROWS_PER_GROUP = 4
#: Rows times starts of the fit that chooses k, and the limits on its starts.
_THOROUGH_ROWS, _THOROUGH_STARTS = 6000, (10, 200)
#: At an elbow, the step to k lowers the log dispersion this many times as much as any later one.
_ELBOW = 2.5
#: The p-value below which the valleys of a division, taken together, are no accident,
#: although that division was picked from many.
SURE = 1e-4
#: Where there is no natural number, a cluster is added while it explains this share of the whole.
WORTHWHILE = 0.05


#: A silhouette under this shows only weak structure (Kaufman & Rousseeuw 1990).
_WEAK = 0.5


class Choice(NamedTuple):
    """A number of clusters, and the code of the finding that says how it was reached."""

    k: int
    rule: str

    @property
    def is_determined(self) -> bool:
        return self.rule not in ("k_by_variation", "k_by_model_alone", "one_peak")


def thorough(procedure: Procedure) -> Procedure:
    """The p-value needs equal effort. The curve and k deserve the best fit that can be had."""
    options = procedure.options
    if not procedure.method.refits:
        return procedure
    starts = int(np.clip(_THOROUGH_ROWS / len(procedure.rows.values), *_THOROUGH_STARTS))
    return replace(procedure, options=replace(options, starts=max(starts, options.starts or 1)))


def _in_own_order(procedure: Procedure) -> Procedure:
    rows = procedure.rows
    if procedure.edges is None:
        rows = rows.take(even_sample(np.hstack(rows), len(rows.values)))
    return replace(procedure, rows=rows, options=replace(procedure.options, seed=0))


def _labelings(
    procedure: Procedure, spaces: Space, may_grow: bool
) -> tuple[Integers, Integers, list[float]]:
    """Each k, its labels and its silhouette. The range doubles while its end is good."""
    space, seeds = next(spaces.tables()), np.zeros(1, np.int64)
    most = min(MOST_K, len(space) // ROWS_PER_GROUP, space.distinct_rows(MOST_K + 1) - 1)
    ks, labels = procedure.ks, procedure.labels(spaces, seeds)[0]
    widths = [mean_silhouette(space, own) for own in labels]
    while may_grow and ks[-1] < most:
        earlier, later = max(widths[: len(widths) // 2]), max(widths[len(widths) // 2 :])
        has_grown = len(ks) > len(procedure.ks)
        if later < NEAR_BEST * earlier or (has_grown and later <= earlier < _WEAK):
            break
        further = np.arange(ks[-1] + 1, min(2 * ks[-1], most) + 1)
        more = replace(procedure, ks=further).labels(spaces, seeds)[0]
        ks, labels = np.append(ks, further), np.vstack([labels, more])
        widths += [mean_silhouette(space, own) for own in more]
    return ks, labels, widths


def choose_k(procedure: Procedure, may_grow: bool) -> Choice:
    """The finest good division with valleys at all its borders; or an elbow; or a useful one."""
    procedure = thorough(_in_own_order(procedure))
    spaces = procedure.spaces(None)
    ks, labels, widths = _labelings(procedure, spaces, may_grow)
    plain, space = replace(procedure, ks=ks, extras=frozenset()), next(spaces.tables())
    left = plain.dispersions(spaces, labels[None])[0][0]
    left = np.maximum(left / max(left[0], 1e-300), 1e-9)
    steps, good = -np.diff(np.log(left)), 1 + np.flatnonzero(near_best(np.array(widths[1:])))
    later = 2 if len(steps) > 4 else 1
    elbows = [
        at for at in good if at + later <= len(steps) and steps[at - 1] >= _ELBOW * steps[at:].max()
    ]
    for at in good[::-1]:
        if at in elbows or widths[at] >= max(widths[at - 1 : at + 2]):
            found = borders(space, labels[at])
            if not found or any(border.touches for border in found):
                continue
            together = pooled(found)
            if together.p_value < SURE and all(one.is_deep and one.peak > 2 for one in found):
                return Choice(int(ks[at]), "k_by_valleys")
            if at in elbows and together.is_deep:
                return Choice(int(ks[at]), "k_by_elbow")
    useful = np.flatnonzero(-np.diff(left) >= WORTHWHILE)
    return Choice(int(ks[useful.max(initial=0) + 1]), "k_by_variation")
