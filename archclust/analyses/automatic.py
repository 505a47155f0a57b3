"""k="auto": test the rows, and deliver the clusters that the evidence supports."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.hierarchy import trees
from archclust.evaluation.randomization import sampling, testing
from archclust.evaluation.randomization.borders import borders
from archclust.evaluation.randomization.number import ROWS_PER_GROUP, Choice
from archclust.evaluation.randomization.verdict import Evidence
from archclust.features.prepared import Prepared
from archclust.features.recipe import Block
from archclust.features.spatial.neighbors import islands
from archclust.keywords import DataOptions, MethodOptions, RandomizationOptions
from archclust.methods import METHODS
from archclust.methods.fitting import Fit, small_as_noise
from archclust.methods.mixtures import columns_for_logs
from archclust.notes import Note

#: In the whole table's tree, a branch is a cluster if it is this share of the sample's smallest.
_LEAST_BRANCH = 0.25


#: A sample with this share of the rows has the table's own outlying ones.
_NEARLY_ALL = 0.9


class Answer(NamedTuple):
    """The rows that were clustered, the method and its fit, and why there are that many."""

    prepared: Prepared
    options: MethodOptions
    fit: Fit
    evidence: Evidence
    choice: Choice


def on_logs(prepared: Prepared, data_options: DataOptions) -> tuple[Prepared, DataOptions] | None:
    """The rows with logarithms, if the scale is open and a mixture fits those better."""
    recipe = prepared.recipe
    if (
        data_options.transform is not None
        or recipe.steps != {"zscore"}
        or len(prepared) < 2 * ROWS_PER_GROUP
    ):
        return None
    if not (logged := columns_for_logs(prepared)).any():
        return None
    names, both = [variable.name for variable in recipe.variables], ["log", "zscore"]
    steps = {name: both if is_in else ["zscore"] for name, is_in in zip(names, logged, strict=True)}
    chosen = np.flatnonzero(logged), np.flatnonzero(~logged)
    blocks = (
        Block(tuple(chosen[0].tolist()), tuple(both)),
        Block(tuple(chosen[1].tolist()), ("zscore",)),
    )
    recipe, space = replace(recipe, blocks=blocks[: 2 - logged.all()]).fit_rows(prepared.rows)
    note = Note.of("logs_fit_better", names=[names[column] for column in chosen[0]])
    return (
        replace(prepared, recipe=recipe, space=space).noting(note),
        replace(data_options, transform=both if logged.all() else steps),
    )


def answer(
    prepared: Prepared, options: MethodOptions, test_options: RandomizationOptions, is_default: bool
) -> Answer:
    """Where the default mixture has one peak although the test found structure, k-means divides."""
    prepared = sampling.without_far_locations(prepared)
    evidence = testing.weigh(prepared, options, test_options)
    if evidence.has_groups and prepared.space.edges is None:
        prepared = sampling.without_outliers(prepared, sampling.outlying_values(prepared))
    choice, fit = testing.favored(evidence, prepared, options)
    if is_default and choice.rule == "one_peak" and not prepared.recipe.is_location:
        options = replace(options, method="kmeans")
        prepared = prepared.noting(Note.of("divided_by_kmeans"))
        choice, fit = testing.favored(evidence, prepared, options)
    fit = fit or _fit(prepared, options, evidence, choice.k)
    if not choice.is_determined and not prepared.in_sequence and choice.k > 1:
        fit = _along_gradient(prepared, fit)
    return Answer(prepared, options, fit, evidence, choice)


def _fit(prepared: Prepared, options: MethodOptions, evidence: Evidence, k: int) -> Fit:
    method, edges = METHODS[options.method], prepared.space.edges
    if edges is not None:
        return method.run(prepared, max(k, islands(edges, len(prepared))), options)
    if method.find:
        return Fit(np.zeros(len(prepared), np.int64))
    fit, sample = method.run(prepared, k, options), evidence.sample
    if fit.tree is None or k == 1 or prepared.units or len(sample) > _NEARLY_ALL * len(prepared):
        return fit
    smallest = np.bincount(method.run(sample, k, options).labels).min() / len(sample)
    least = int(_LEAST_BRANCH * smallest * len(prepared))
    if np.bincount(fit.labels).min() >= least:
        return fit
    labels = _large_branches(fit.tree, k, least)
    return fit._replace(labels=labels, notes=(Note.of("small_branches", size=least),))


def _large_branches(tree: Floats, k: int, least: int) -> Integers:
    """The highest cut with `k` branches of `least` rows, or as many as it has. The rest is noise.

    The top of a large table's tree only sheds outlying rows, which its sample lacked.
    """
    sizes = np.append(np.ones(len(tree) + 1), tree[:, 3])[tree[::-1, :2].astype(np.int64)]
    large = 1 + np.cumsum((sizes >= least).sum(axis=1) - (tree[::-1, 3] >= least))
    labels = trees.cut(tree, 2 + int(np.argmax(large >= min(k, large.max()))))
    return small_as_noise(labels, least)


def _along_gradient(prepared: Prepared, fit: Fit) -> Fit:
    """Number the slices from one end to the other, starting where the values are lower."""
    if not (found := borders(prepared.space, fit.labels)):
        return fit
    order = np.array([found[0].first, *(border.second for border in found)])
    values = np.hstack(prepared.rows)
    if values.size:
        first, last = (np.nanmean(values[fit.labels == end, 0]) for end in order[[0, -1]])
        order = order[::-1] if last < first else order
    return fit._replace(order=order)
