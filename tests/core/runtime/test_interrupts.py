import time

import pytest

from archclust.core.runtime import threads


def test_long_work_returns_its_answer():
    assert threads.run_interruptibly(lambda signals: 7, "Work", 1, is_long=True) == 7


def test_an_interrupt_tells_the_kernel_to_stop(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    def work(signals):
        for _ in range(10_000):
            if not signals[threads.STOP]:
                time.sleep(0.001)
        stops.append(signals[threads.STOP])

    stops = []
    monkeypatch.setattr(threads, "wait", interrupt)
    with pytest.raises(KeyboardInterrupt):
        threads.run_interruptibly(work, "Work", 1, is_long=True)
    assert stops == [1]
