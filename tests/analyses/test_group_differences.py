import numpy as np
import pandas as pd
import pytest

import archclust as ac


def graves(shift=0.5, seed=0):
    random = np.random.default_rng(seed)
    sex = np.resize(["f", "m", "child"], 48)
    means = 4 * np.exp(shift * (sex == "f")[:, None] * [1, -1, 0, 0.5, 0])
    table = pd.DataFrame(random.poisson(means * random.gamma(6, 1 / 6, (48, 1)))).add_prefix("good")
    return table.assign(sex=sex, cemetery=np.repeat(list("abcd"), 12))


@pytest.mark.parametrize(
    ("keywords", "method"),
    [
        ({"metric": "braycurtis"}, "bray"),
        ({"kind": "measurements", "transform": "none"}, "euclidean"),
        ({"metric": "gower"}, "gower"),
    ],
)
def test_the_numbers_are_vegans(in_r, keywords, method):
    table = graves(0.3)
    f, r_squared, p_value, blocked, *spreads = in_r(
        "vegan",
        table,
        f"""d <- vegdist(table[1:5], "{method}")
        free <- adonis2(d ~ sex, table, permutations = 4999)
        held <- adonis2(d ~ sex, table, permutations = how(blocks = table$cemetery, nperm = 1999))
        b <- betadisper(d, table$sex, type = "centroid", bias.adjust = TRUE)
        c(free$F[1], free$R2[1], free$Pr[1], held$Pr[1], tapply(b$distances, b$group, mean),
          permutest(b, permutations = 1999)$tab$Pr[1])""",
    )
    found = ac.permanova(table, "sex", by="good0:good4", permutations=9999, **keywords)
    assert [found.pseudo_f, found.r_squared] == pytest.approx([f, r_squared], rel=1e-9)
    assert found.table["dispersion"].sort_index().tolist() == pytest.approx(spreads[:3], rel=1e-7)
    within = ac.permanova(
        table, "sex", by="good0:good4", permutations=9999, block="cemetery", **keywords
    )
    ours = np.array([found.p_value, within.p_value, found.dispersion_p_value])
    theirs = np.array([p_value, blocked, spreads[3]])
    # Four standard errors of a share of 2,000 shuffles.
    assert (np.abs(ours - theirs) <= 4 * np.sqrt(ours * (1 - ours) / 2000) + 1e-3).all()


def test_ready_distances_give_the_same_answer():
    table = graves(0.9)
    direct = ac.permanova(table, "sex", by="good0:good4", metric="braycurtis")
    ready = ac.permanova(ac.distances(table, by="good0:good4", metric="braycurtis"), "sex")
    assert (ready.pseudo_f, ready.p_value) == (pytest.approx(direct.pseudo_f), direct.p_value)
    assert "The groups of sex differ" in direct.sentence


def test_whole_sites_are_shuffled_where_each_holds_one_group():
    random, site = np.random.default_rng(0), np.repeat(range(12), 15)
    values = random.normal(size=(12, 3))[site] + random.normal(0, 0.3, (180, 3))
    table = pd.DataFrame(values, columns=list("abc")).assign(site=site, period=site % 2)
    assert ac.permanova(table, "period", by="a:c").p_value == 0.001
    assert ac.permanova(table, "period", by="a:c", block="site").p_value > 0.05
    with pytest.raises(ac.InputError, match="2 independent blocks"):
        ac.permanova(table, "period", by="a:c", block="period")


def test_unequal_dispersion_is_told():
    values = np.random.default_rng(0).normal(size=(80, 3)) * np.repeat([1, 4], 40)[:, None]
    table = pd.DataFrame(values, columns=list("abc")).assign(kiln=np.repeat(["A", "B"], 40))
    found = ac.permanova(table, "kiln", by="a:c")
    assert found.dispersion_p_value == 0.001 and "B the most" in found.sentence
    with pytest.raises(ac.InputError, match="two groups or more"):
        ac.permanova(table[:40], "kiln", by="a:c")
