import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import archclust as ac
from archclust.plot.canvas import blank
from archclust.plot.provenance import ellipse_outlines

ELEMENTS = ["Rb", "Sr", "Zr", "Nb"]


@pytest.fixture(scope="module")
def sources():
    random, codes = np.random.default_rng(0), np.repeat(range(3), [30, 25, 20])
    logs = random.normal(4, 0.4, (3, 4))[codes] + random.normal(0, 0.05, (75, 4))
    table = pd.DataFrame(np.exp(logs), columns=ELEMENTS).assign(source=np.array(list("ABC"))[codes])
    return ac.known_groups(table, "source", by=ELEMENTS, transform=["log", "zscore"])


def finds_drawn(ax):
    lines = [line for line in ax.lines if line.get_markeredgecolor() == "black"]
    return {line.get_color(): line.get_xydata() for line in lines}


def test_an_ellipse_holds_its_share_of_new_members():
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        points = random.normal(size=(58, 2)) @ [[1, 0.8], [0, 0.5]]
        outline = ellipse_outlines(points[:8], np.zeros(8, int), 0.9)[0]
        held.append(Path(outline).contains_points(points[8:]).mean())
    assert np.mean(held) == pytest.approx(0.9, abs=0.02)


def test_pairs_draw_new_finds_in_their_own_units_over_their_source(sources):
    new = pd.concat([sources.table[30:31], sources.table[:1].assign(Zr=900.0)])
    ax = ac.plot.pairs(sources, ["Rb", "Zr"], new=new, ax=blank())
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_xscale()) == ("Rb", "Zr", "log")
    drawn = finds_drawn(ax)
    assert drawn["#e69f00"] == pytest.approx(new[["Rb", "Zr"]][:1].to_numpy())
    assert drawn["white"][0, 1] == 900 < ax.get_ylim()[1]
    assert sum(panel.axison for panel in ac.plot.pairs(sources, ax=blank()).figure.axes) == 3
    with pytest.raises(ac.InputError, match="from 2 to 5"):
        ac.plot.pairs(sources, ["Rb", "source"])


@pytest.mark.parametrize("method", ["pca", "mds", "lda"])
def test_a_new_find_lands_where_its_twin_does(sources, method):
    ax = ac.plot.biplot(sources, method, axes=(2, 1), new=sources.table[:1], ax=blank())
    (drawn,) = finds_drawn(ax).values()
    assert drawn[0] == pytest.approx(ac.ordination(sources, method).scores.iloc[0, [1, 0]].tolist())
    assert ax.get_xlabel()[:4].rstrip(" (").endswith("2")
    with pytest.raises(ac.InputError, match="Each of axes"):
        ac.plot.biplot(sources, method, axes=(1, 9))


def test_discriminant_axes_are_scikit_learns(sources):
    points, found = np.log(sources.table[ELEMENTS]), ac.ordination(sources, "lda")
    theirs = LinearDiscriminantAnalysis().fit(points, sources.codes)
    assert found.explained.tolist() == pytest.approx(theirs.explained_variance_ratio_)
    for ours, own in zip(found.scores.to_numpy().T, theirs.transform(points).T, strict=True):
        assert abs(np.corrcoef(ours, own)[0, 1]) == pytest.approx(1)
