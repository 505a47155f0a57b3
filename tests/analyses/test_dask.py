"""Replicates on a real Dask cluster, on loopback."""

import os
import signal
import sys
import threading
import time

import pytest

import archclust as ac
from archclust.cli import main


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    shape = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **shape) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def areas(sample_sites):
    return ac.cluster(ac.read(sample_sites / "excavation_finds.csv"), k=4)


def test_the_same_numbers_when_a_worker_is_killed(client, areas):
    local = ac.randomization_test(areas, replicates=599)
    address, victim = client.run(os.getpid).popitem()
    was_busy = []

    def kill_when_busy():
        deadline = time.monotonic() + 60
        while not (busy := client.processing().get(address)) and time.monotonic() < deadline:
            time.sleep(0.005)
        was_busy.append(bool(busy))
        os.kill(victim, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)

    killer = threading.Thread(target=kill_when_busy)
    killer.start()
    remote = ac.randomization_test(areas, replicates=599, executor=client.get_executor())
    killer.join()
    assert was_busy == [True]
    assert remote.p_value == local.p_value
    assert remote.curve.equals(local.curve)


def test_the_bootstrap_gives_the_same_numbers(client, areas):
    remote = ac.stability(areas, replicates=20, executor=client.get_executor())
    assert remote.equals(ac.stability(areas, replicates=20))


def test_the_command_takes_a_scheduler(client, sample_sites, tmp_path, monkeypatch):
    words = [
        "archclust",
        "run",
        str(sample_sites / "projectile_points.csv"),
        "--by",
        "Length:Weight",
    ]
    for name, more in (("local", []), ("remote", ["--scheduler", client.scheduler.address])):
        monkeypatch.setattr(sys, "argv", [*words, "-o", str(tmp_path / name), *more])
        with pytest.raises(SystemExit, match="0"):
            main()
    local, remote = ((tmp_path / name / "result.json").read_text() for name in ("local", "remote"))
    assert local == remote
