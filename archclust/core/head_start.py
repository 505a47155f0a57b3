"""On a first run, compile on a second core the kernels that the default answer needs later.

The run itself begins with k-means, and finds the rest in the cache when it comes to them.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from archclust.core import dispersion
from archclust.core.distances import computed, square
from archclust.core.hierarchy import trees
from archclust.core.mixtures import em
from archclust.core.mixtures.model import Model
from archclust.core.row_blocks import as_blocks
from archclust.core.runtime.compiling import has_empty_cache
from archclust.core.runtime.random_numbers import add_products, shuffled_orders
from archclust.core.runtime.threads import thread_count


def compile_ahead() -> None:
    """Call each kernel on a few rows, in the order in which a run will."""
    points, labels = np.arange(8.0).reshape(4, 2) ** 2, np.array([0, 0, 1, 1])
    em.fit(as_blocks(points), em.as_shares(labels, 2), Model(), np.ones(2))
    dispersion.within_scatter(points[None], labels[None, None], np.array([2]), False)
    dispersion.densities(points[None], 1.0)
    trees.cut(np.array([[0.0, 1, 1, 2]]), 2)
    square(computed(points), 1)
    orders = shuffled_orders(np.array([0, 4]), labels)
    add_products(labels, labels, np.ones(4), points, orders, np.zeros((4, 2, 2)))


@contextmanager
def head_start(threads: int | None) -> Iterator[None]:
    """Meanwhile, run `compile_ahead` in another process, if nothing is compiled yet."""
    if thread_count(threads) < 2 or not has_empty_cache(dispersion.pooled_dispersion):
        yield
        return
    command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as helper:
        try:
            yield
        finally:
            helper.kill()


if __name__ == "__main__":
    gc.disable()
    compile_ahead()
