from concurrent.futures import Executor, Future

import pytest

from archclust.core.runtime.threads import map_on, map_threads


def test_answers_keep_their_order():
    done = []
    assert map_threads(abs, range(-50, 0), 3, done.append) == list(range(50, 0, -1))
    assert sum(done) == 50


def test_ctrl_c_while_work_is_handed_out_cancels_it():
    waiting = []

    class Interrupted(Executor):
        def submit(self, function, item):
            if item == 3:
                raise KeyboardInterrupt
            waiting.append(Future())
            return waiting[-1]

    with pytest.raises(KeyboardInterrupt):
        map_on(Interrupted(), abs, range(9))
    assert [future.cancelled() for future in waiting] == [True] * 3
