import time

import pytest

from archclust.core import watched


def test_long_work_returns_its_answer():
    assert watched.run_watched(lambda watch: 7, "Work", 1, is_long=True) == 7


def test_an_interrupt_tells_the_kernel_to_stop(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    def work(watch):
        for _ in range(10_000):
            if not watch[watched.STOP]:
                time.sleep(0.001)
        stops.append(watch[watched.STOP])

    stops = []
    monkeypatch.setattr(watched, "wait", interrupt)
    with pytest.raises(KeyboardInterrupt):
        watched.run_watched(work, "Work", 1, is_long=True)
    assert stops == [1]
