"""What weighing in location costs in attribute fit, and gains in compactness."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from archclust import progress
from archclust.core import Floats, Integers
from archclust.core.dispersion import pooled_dispersion
from archclust.errors import InputError, real_number
from archclust.evaluation.criteria.permutation import block_means
from archclust.features.space import Space
from archclust.result import Clustering, require_result


def _explained(space: Space, labelings: list[Integers]) -> Floats:
    """For each labeling, the share of the dispersion that lies between its clusters."""
    labelings = [np.zeros(len(space), np.int64), *(pd.factorize(each)[0] for each in labelings)]
    if space.is_euclidean:
        points = space.points
        within = np.array([((points - block_means(points, c)[c]) ** 2).sum() for c in labelings])
    else:
        within = pooled_dispersion(space.source, np.array(labelings, np.int16))
    return 1 - within[1:] / (within[0] or 1.0)


def _check(result: Clustering) -> None:
    require_result(result, "weight_curve")
    if result.recipe.location_weight is None:
        raise InputError(
            'weight_curve needs clusters by attributes and location: by=[..., "geometry"].'
        )
    if not result.method.takes_k:
        raise InputError(
            "weight_curve holds k fixed, so it needs a method that takes one, as ward does."
        )
    if result.k < 2:
        raise InputError("There is only one cluster, whatever the weight. Cluster with a given k.")


def weight_curve(result: Clustering, weights: Iterable[float] | None = None) -> pd.DataFrame:
    """Cluster again at each `location_weight`, with the result's k and method.

    The measures are Q0 and Q1 of Chavent et al. (2018): one less the pooled dispersion within
    clusters over the total, of the attributes and of the places. Take a weight at which
    compactness has risen much and attribute fit has fallen little.

    Parameters
    ----------
    result
        Clusters by attributes and "geometry".
    weights
        From 0 to 1. By default every tenth, and the result's own.

    Returns
    -------
    DataFrame
        By `location_weight`: `attribute_fit`, `compactness`, and as `attribute_fit_normalized` and
        `compactness_normalized` the same over their values at weights 0 and 1.

    References
    ----------
    Chavent, Kuentz-Simonet, Labenne & Saracco (2018), Computational Statistics 33.

    Examples
    --------
    >>> from archclust import cluster
    >>> pits = pd.DataFrame({"depth": [1, 9, 1, 9], "x": [500, 501, 540, 541], "y": [300] * 4})
    >>> result = cluster(pits, by=["depth", "geometry"], k=2)
    >>> weight_curve(result, [0.2, 0.8])["attribute_fit"].round(2).tolist()
    [1.0, 0.0]
    """
    _check(result)
    prepared, recipe = result.prepared, result.recipe
    wanted = [*np.arange(11) / 10, recipe.location_weight] if weights is None else list(weights)
    for weight in wanted:
        real_number(weight, "Each weight", least=0, most=1)
    asked = np.unique(np.array(wanted, np.float64))
    tried = np.union1d(asked, [0.0, 1.0])
    options, labelings = replace(result.method_options, height=None, initial_centers=None), []
    with progress.task("Location weights", len(tried)) as advance:
        for weight in tried:
            space = replace(recipe, location_weight=weight).apply_rows(prepared.rows)
            space = replace(space, edges=prepared.space.edges)
            k = min(result.k, space.distinct_rows(result.k))
            labelings.append(result.method.fit(space, k, options).labels)
            advance(1)
    fit = _explained(replace(recipe, location_weight=None).apply_rows(prepared.rows), labelings)
    compactness = _explained(Space(prepared.rows.places), labelings)
    columns = {
        "attribute_fit": fit,
        "compactness": compactness,
        "attribute_fit_normalized": fit / (fit[0] or 1.0),
        "compactness_normalized": compactness / (compactness[-1] or 1.0),
    }
    return pd.DataFrame(columns, index=pd.Index(tried, name="location_weight")).loc[asked]
