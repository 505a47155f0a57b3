"""Time archclust's public functions beside the fastest other tools, and compare their answers.

python benchmarks/speed.py [--only TEXT [TEXT ...]]

Each contender runs in a process of its own, on every core, and its best time of two to five
runs counts. Ratio is the peer's time over archclust's. Memory is the peak of the whole Python
process, with its libraries and the data. The exit status is 1 if answers disagree. Needs Linux or
macOS, the `bench` extra, and R with its cluster package; an absent peer is shown as missing.
"""

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import Any, NamedTuple

from speed_cases import CASES
from speed_peers import Timed

from archclust.core.runtime.threads import thread_count

#: A first run pays for fresh memory, so even the slowest contender gets a second.
LEAST_RUNS, MOST_RUNS = 2, 5
#: No run beyond the least begins after this long.
ENOUGH_SECONDS = 4.0
#: Where they are set, these slow the peers' linear algebra.
SLOWING_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
HEADINGS = (
    *("Case", "Seconds", "Peer", "Its seconds", "Ratio", "Target"),
    *("Peak MB", "Its peak MB", "Answer"),
)


class Measure(NamedTuple):
    seconds: float
    answer: Any
    megabytes: float


def best_run(run: Callable[[Any], Any], data: Any) -> Timed:
    runs: list[Timed] = []
    deadline = time.perf_counter() + ENOUGH_SECONDS
    while len(runs) < (MOST_RUNS if time.perf_counter() < deadline else LEAST_RUNS):
        started = time.perf_counter()
        answer = run(data)
        seconds = time.perf_counter() - started
        runs.append(answer if isinstance(answer, Timed) else Timed(seconds, answer))
    return min(runs, key=lambda timed: timed.seconds)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure_ours(number: int) -> Measure:
    case = CASES[number]
    data = case.ready(case.data())
    case.run(data)  # Compiles the kernels, or loads them.
    return Measure(*best_run(case.run, data), peak_megabytes())


def measure_peer(number: int, peer_number: int) -> Measure:
    case, peer = CASES[number], CASES[number].peers[peer_number]
    if peer.module != "R":
        import_module(peer.module)
    timed = best_run(peer.run, case.peer_ready(case.data()))
    for worker in multiprocessing.active_children():  # A peer's pool would keep the process alive.
        worker.terminate()
    return Measure(*timed, peak_megabytes())


def in_new_process(measure: Callable[..., Measure], *numbers: int) -> Measure:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(measure, *numbers).result()


def compare(number: int) -> Iterator[tuple[bool, list[str]]]:
    """For each peer of a case, whether the answers agree, and the cells of its row."""
    case, ours = CASES[number], in_new_process(measure_ours, number)
    for peer_number, peer in enumerate(case.peers):
        agree, seconds, ratio, megabytes, verdict = True, "missing", "", "", ""
        target = f"{peer.target:g}×"
        if peer.is_installed():
            theirs = in_new_process(measure_peer, number, peer_number)
            agree, verdict = case.check(ours.answer, theirs.answer)
            seconds = f"{theirs.seconds:.3g}"
            megabytes = "" if peer.module == "R" else f"{theirs.megabytes:,.0f}"
            ratio = f"{theirs.seconds / ours.seconds:.1f}×"
            target += "" if theirs.seconds >= peer.target * ours.seconds else " **missed**"
        times = [f"{ours.seconds:.3g}", peer.name, seconds, ratio, target]
        memory = [f"{ours.megabytes:,.0f}", megabytes]
        yield agree, [case.name, *times, *memory, verdict if agree else f"**{verdict}**"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="cases whose names hold any TEXT"
    )
    texts = [text.casefold() for text in parser.parse_args().only]
    chosen = [
        number
        for number, case in enumerate(CASES)
        if any(text in case.name.casefold() for text in texts)
    ]
    if not chosen:
        parser.error("no case has that name. The cases: " + "; ".join(c.name for c in CASES))
    for name in SLOWING_VARIABLES:
        os.environ.pop(name, None)
    multiprocessing.set_forkserver_preload(
        ["geopandas", "scipy.spatial", "archclust.analyses.clustering"]
    )
    print(f"{thread_count(None)} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| " + " | ".join(HEADINGS) + " |\n" + "|---" * len(HEADINGS) + "|")
    all_agree = True
    for number in chosen:
        for agree, cells in compare(number):
            print("| " + " | ".join(cells) + " |", flush=True)
            all_agree &= agree
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
