"""EM against R's mclust, and against SciPy's densities."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy.stats import multivariate_t

from archclust.core.mixtures import em
from archclust.core.mixtures.model import DIAGONAL, FULL, SPHERICAL, Model
from archclust.core.row_blocks import as_blocks

MODELS = {
    "EII": Model(SPHERICAL, True),
    "VII": Model(SPHERICAL),
    "EEI": Model(DIAGONAL, True),
    "VVI": Model(DIAGONAL),
    "EEE": Model(FULL, True),
    "VVV": Model(FULL),
}
SCRIPT = """suppressMessages(library(mclust))
x <- as.matrix(read.table("x.txt")); start <- scan("start.txt", quiet = TRUE)
for (name in c("EII", "VII", "EEI", "VVI", "EEE", "VVV")) for (noise in c(FALSE, TRUE)) {
  z <- unmap(if (noise) start else start %% 3)
  control <- emControl(tol = 1e-12)
  fit <- me(x, name, z, control = control, Vinv = if (noise) 1 / 4000)
  cat(sprintf("%.10f", c(fit$loglik, nMclustParams(name, 3, 3), map(fit$z) - 1)), "\\n")
}"""


def simulated():
    random = np.random.default_rng(0)
    truth = np.repeat(range(4), [60, 50, 40, 20])
    middles = np.array([[0, 0, 0], [3, 3, 0], [0, 4, 3], [0, 0, 0]])
    points = middles[truth] + random.normal(size=(170, 3)) @ [[1, 0.4, 0], [0, 1, 0], [0, 0, 0.6]]
    points[150:] = random.uniform(-7, 9, (20, 3))
    return points, truth


def fit(points, labels, model):
    shares, rows = em.as_shares(labels, 3), as_blocks(points)
    return em.fit(rows, shares, model, np.zeros(3), max_iterations=5000, tolerance=1e-12)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R, with mclust, is not installed")
def test_every_structure_with_and_without_background_is_mclusts(tmp_path):
    points, truth = simulated()
    np.savetxt(tmp_path / "x.txt", points)
    np.savetxt(tmp_path / "start.txt", truth)
    printed = subprocess.check_output(["Rscript", "-e", SCRIPT], cwd=tmp_path, text=True)
    answers = iter(np.loadtxt(printed.splitlines()))
    for model in MODELS.values():
        among = model._replace(log_background=-np.log(4000))
        for found in (fit(points, truth % 3, model), fit(points, truth, among)):
            log_likelihood, parameters, *labels = next(answers)
            assert found.log_likelihood == pytest.approx(log_likelihood, abs=1e-5)
            assert found.parameters == parameters + (found.model is among)
            assert found.labels.tolist() == labels


def test_t_components_have_scipys_likelihood_at_its_peak():
    points, truth = simulated()
    found = fit(points, truth % 3, Model(degrees=5.0))

    def likelihood(means, covariances):
        parts = zip(found.weights, means, covariances, strict=False)
        return np.log(sum(w * multivariate_t(m, c, df=5).pdf(points) for w, m, c in parts)).sum()

    best = likelihood(found.means, found.covariances)
    assert found.log_likelihood == pytest.approx(best)
    for change in (0.99, 1.01):
        assert likelihood(found.means, found.covariances * change) < best
        assert likelihood(found.means + change - 1, found.covariances) < best
