"""What a first run compiles on its second core is what that run goes on to need."""

import subprocess
import sys
from pathlib import Path

from archclust.core import head_start

SAMPLES = Path(__file__).parents[2] / "sample_sites"
KERNELS = """
import gc, numba
for kernel in gc.get_objects():
    if isinstance(kernel, numba.core.dispatcher.Dispatcher):
        for signature in kernel.signatures if kernel.stats.cache_hits else ():
            print(kernel.__name__, signature)
"""
AHEAD = "from archclust.core.head_start import compile_ahead; compile_ahead()"
RUN = "import archclust as ac, sys; ac.compare(ac.cluster(ac.read(sys.argv[1])), 'material')"


def loaded_by(code):
    command = [sys.executable, "-c", code + KERNELS, SAMPLES / "excavation_finds.csv"]
    subprocess.run(command, check=True, capture_output=True)  # Fills the cache.
    return set(subprocess.check_output(command, text=True).splitlines())


def test_the_default_run_uses_every_kernel_that_is_compiled_ahead():
    ahead = loaded_by(AHEAD)
    assert len(ahead) >= 5 and ahead <= loaded_by(RUN)


def test_a_helper_runs_only_while_needed(monkeypatch):
    started, start = [], subprocess.Popen

    def record(command, **keywords):
        started.append(start([sys.executable, "-c", "import time; time.sleep(600)"], **keywords))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    for threads, is_empty in [(1, True), (2, False), (2, True)]:
        monkeypatch.setattr(head_start, "has_empty_cache", lambda _, is_empty=is_empty: is_empty)
        with head_start.head_start(threads):
            assert [one.poll() for one in started] == [None] * (threads > 1 and is_empty)
    assert started[0].returncode is not None
