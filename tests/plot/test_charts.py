"""The other figures draw the numbers that the analysis gave."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

import archclust as ac
from archclust.plot.canvas import blank


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def texts(ax):
    return [text.get_text().replace("\n", " ") for text in ax.texts]


def legend(ax):
    return " | ".join(text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts())


def vertices(collection):
    return [path.vertices for path in collection.get_paths()]


@pytest.fixture(scope="module")
def points():
    group = np.repeat([0, 1, 2], [12, 8, 4])
    length, width = np.random.default_rng(0).normal(size=(2, 24)) + np.array([20 * group, group**2])
    stone = np.where(np.arange(24) < 15, "flint", "chert")
    columns = {"length": length, "width": 9 * width, "stone": stone, "age": np.arange(24.0)}
    return pd.DataFrame({"id": [f"P{row}" for row in range(24)], **columns})


@pytest.fixture(scope="module")
def types(points):
    return ac.cluster(points, by="length:width", method="ward", k=3)


def test_the_curve_is_log_percent_sse_and_its_departure(types):
    test = ac.randomization_test(types, ks=5, replicates=199)
    upper, lower = ac.plot.curve(test, ax=blank()).figure.axes
    dispersion, median = test.curve["dispersion"].to_numpy(), test.curve["null_median"].to_numpy()
    assert upper.lines[1].get_ydata() == pytest.approx(np.log10(100 * dispersion / dispersion[0]))
    assert lower.lines[1].get_ydata() == pytest.approx(np.log10(dispersion / median))
    assert lower.lines[2].get_xdata()[0] == test.best_k


def test_the_dendrogram_has_scipys_heights_and_names_its_rows(types, points):
    ax = ac.plot.dendrogram(types, ax=blank())
    forks = vertices(ax.collections[0])
    assert [fork[1, 0] for fork in forks] == types.tree[:, 2].tolist()
    order = pd.Index(points["id"]).get_indexer(labels(ax))
    assert sorted(order) == list(range(24))
    assert (np.diff(types.codes[order]) != 0).sum() == 2
    cut = ax.lines[-1].get_xdata()[0]
    assert hierarchy.fcluster(types.tree, cut, "distance").max() == 3


@pytest.mark.parametrize(("method", "k"), [("ward", 100), ("single", 4)])
def test_a_large_tree_shows_its_top(method, k):
    result = ac.cluster(np.random.default_rng(0).normal(size=(5000, 2)), method=method, k=k)
    ax = ac.plot.dendrogram(result, ax=blank())
    assert len(vertices(ax.collections[0])) == 119 and "of 5,000 rows" in legend(ax)
    assert np.diff(np.sort(ax.get_yticks())).min() > max(ax.get_ylim()) / 40


def test_no_cut_line_is_drawn_through_an_inversion():
    rows = [[0, 0], [10, 0], [5, 9], [40, 0]]
    ax = ac.plot.dendrogram(ac.cluster(rows, transform="none", method="centroid", k=3), ax=blank())
    assert "order of merging" in legend(ax) and "Cut into" not in legend(ax)


def test_monas_splits_are_named():
    graves = pd.DataFrame({"sword": [1, 1, 1, 0, 0, 0], "shield": [1, 1, 0, 0, 0, 0]})
    result = ac.cluster(graves, by=list(graves), method="mona", k=2)
    ax = ac.plot.dendrogram(result, ax=blank())
    assert texts(ax) == result.splits["variable"].tolist() == ["sword", "shield"]


def test_silhouettes_are_sorted_within_clusters(types):
    ax, widths = ac.plot.silhouette(types, ax=blank()), ac.silhouette(types)
    for number, outline in enumerate(vertices(ax.collections[0]), 1):
        own = sorted(widths[types.labels == number], reverse=True)
        assert outline[1:-2:2, 0] == pytest.approx(own)
    assert f"Mean of all, {widths.mean():.2f}" in legend(ax)


def test_memberships_stack_to_one(points):
    result = ac.cluster(points, by="length:width", method="cmeans", k=3)
    own, _, top = vertices(ac.plot.memberships(result, ax=blank()).collections[0])[:3]
    surest_first = sorted(result.membership[1][result.labels == 1], reverse=True)
    assert own[: 2 * len(surest_first) : 2, 1] == pytest.approx(surest_first)
    assert top[: 2 * len(surest_first), 1] == pytest.approx(1)


def test_the_biplot_shows_the_ordination(types):
    ax, found = ac.plot.biplot(types, ax=blank()), ac.ordination(types)
    (first,) = [line for line in ax.lines if line.get_marker() == "o"]
    assert first.get_xydata() == pytest.approx(found.scores[types.labels == 1].to_numpy())
    assert ax.get_xlabel() == f"PC1 ({found.explained.iloc[0]:.0%})"


def test_of_many_variables_the_names_do_not_overlap():
    values = np.random.default_rng(0).normal(size=(60, 100))
    table = pd.DataFrame(values + 3 * (np.arange(60) % 2)[:, None]).add_prefix("element ")
    result = ac.cluster(table, by=list(table), k=2)
    boxes = [text.get_window_extent() for text in ac.plot.biplot(result, ax=blank()).texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 10
    ax = ac.plot.profiles(result, ax=blank())
    assert len(labels(ax)) == 40 and "40 of 100 variables" in texts(ax)[-1]


def test_profiles_give_means_and_percentages(points):
    result = ac.cluster(points, by=["length", "stone"], k=2)
    ax = ac.plot.profiles(result, ax=blank())
    assert labels(ax) == ["length", "stone: chert", "stone: flint"]
    assert texts(ax)[:2] == [f"{mean:.3g}" for mean in result.centers["length"]]
    assert texts(ax)[2:6] == ["–", "100%", "100%", "–"]


def test_a_category_is_drawn_in_percent_of_each_cluster(types):
    ax = ac.plot.criterion(types, ac.compare(types, "stone"), ax=blank())
    assert labels(ax) == ["chert", "flint"]
    assert texts(ax)[:6] == ["–", "62%", "100%", "100%", "38%", "–"]
    lengths = np.array([np.ptp(bar[:, 0]) for bar in vertices(ax.collections[0])])
    assert lengths / lengths.max() == pytest.approx([0, 5 / 8, 1, 1, 3 / 8, 0])


def test_a_number_is_drawn_as_quartiles_from_a_column_or_a_series(types, points):
    for column in ("age", points["age"].rename("given")):
        ax = ac.plot.criterion(types, column, ax=blank())
        boxes = [box[:2, 0].tolist() for box in vertices(ax.collections[0])]
        assert boxes == [[2.75, 8.25], [13.75, 17.25], [20.75, 22.25]]


def test_a_date_range_is_spread_over_its_years():
    table = pd.DataFrame(
        {"a": [1, 2, 8, 9], "start": [-400] * 2 + [0] * 2, "end": [0, 0, 200, 200]}
    )
    ax = ac.plot.criterion(ac.cluster(table, by="a", k=2), ("start", "end"), ax=blank())
    heights = []
    for outline, span in zip(vertices(ax.collections[0]), [(-400, 0), (0, 200)], strict=True):
        raised = outline[outline[:, 1] < outline[0, 1]]
        assert (raised[:, 0].min(), raised[:, 0].max()) == span
        heights.append(np.ptp(outline[:, 1]))
    assert heights[1] == pytest.approx(2 * heights[0])


@pytest.mark.parametrize("levels", [12, 900])
def test_zones_part_at_the_planted_depth_and_the_tree_follows_the_levels(levels):
    rng = np.random.default_rng(0)
    rates = np.where(np.arange(levels)[:, None] < levels // 3, [90, 5, 30], [5, 90, 30])
    core = pd.DataFrame(rng.poisson(rates), columns=["oak", "pine", "birch"])
    core = core.assign(depth=10 * np.arange(levels)).sample(frac=1, random_state=0)
    result = ac.cluster(core, by="oak:birch", kind="counts", sequence="depth", k=2)
    diagram, tree, stick = ac.plot.zones(result, ax=blank()).figure.axes
    limit = 10 * (levels // 3) - 5
    assert vertices(diagram.collections[-1])[0][0, 1] == limit
    assert diagram.get_ylim() == tree.get_ylim() == (10 * levels - 5, -5)
    last = vertices(tree.collections[0])[-1]
    assert last[:, 1].min() < limit < last[:, 1].max()
    hellinger = result.prepared.space.points
    assert last[1, 0] == pytest.approx(((hellinger - hellinger.mean(axis=0)) ** 2).sum())
    assert stick.lines[1].get_ydata()[0] == 100 * ac.broken_stick(result)["observed"].iloc[0]


def test_the_weight_curve_and_percolation_draw_their_tables():
    pits = pd.DataFrame({"depth": [1, 9, 1, 9], "x": [500, 501, 540, 541], "y": [300] * 4})
    result = ac.cluster(pits, by=["depth", "geometry"], k=2)
    fit = ac.plot.weight_curve(result, ax=blank()).lines[0].get_ydata()
    assert fit[[0, -1]] == pytest.approx([100, 0])
    upper, lower = ac.plot.percolation(
        ac.percolation(pits, radii=[0.5, 2, 50]), ax=blank()
    ).figure.axes
    assert upper.lines[1].get_ydata().tolist() == [0, 50, 100]
    assert lower.lines[0].get_ydata().tolist() == [0, 2, 1]


def test_similarity_puts_like_assemblages_together_and_marks_them():
    counts = pd.DataFrame({"site": list("ABCD"), "red": [90, 5, 88, 6], "gray": [10, 95, 12, 94]})
    found = ac.brainerd_robinson(counts, by="red:gray")
    ax = ac.plot.similarity(found, ax=blank())
    names = labels(ax)
    assert {frozenset(names[:2]), frozenset(names[2:])} == {frozenset("AC"), frozenset("BD")}
    assert (ax.images[0].get_array() == found.similarity.loc[names, names].to_numpy()).all()
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [3, 2]]
