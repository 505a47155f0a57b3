"""The size and load time of the web map, against GeoDataFrame.explore of the same points.

    python benchmarks/web_map.py [--points 100000] [--patience 300]

Both pages are opened from disk in headless Chromium, with no network. The peer's Leaflet and jQuery
are served from the local XStatic copies and its other CDN files as empty, which can only favor it.
It is given no basemap and no legend, which needs jQuery UI.
Load time runs from the start of navigation to the second frame after the load event.
"""

import argparse
import re
import shutil
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import geopandas as gpd
import numpy as np
from playwright.sync_api import Browser, Route, sync_playwright
from playwright.sync_api import TimeoutError as TooSlow

import archclust as ac

LOCAL_COPIES = {
    "/leaflet.js": files("xstatic.pkg.leaflet") / "data/leaflet.js",
    "/leaflet.css": files("xstatic.pkg.leaflet") / "data/leaflet.css",
    "code.jquery.com": files("xstatic.pkg.jquery") / "data/jquery.min.js",
}
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def simulated_finds(count: int) -> gpd.GeoDataFrame:
    """Eight overlapping scatters in a region, with an id for each find."""
    random = np.random.default_rng(0)
    middles = random.uniform([34, 31], [39, 36], (8, 2))
    x, y = (middles[random.integers(8, size=count)] + random.normal(0, 0.4, (count, 2))).T
    ids = {"find_id": [f"F{row:06}" for row in range(count)]}
    return gpd.GeoDataFrame(ids, geometry=gpd.points_from_xy(x, y), crs=4326)


def serve_locally(route: Route) -> None:
    copies = [copy for part, copy in LOCAL_COPIES.items() if part in route.request.url]
    if copies:
        route.fulfill(path=str(copies[0]))
    else:
        route.fulfill(body="")


def load_seconds(browser: Browser, path: Path, patience: float) -> float:
    """The time to show a page, or `patience` if it takes longer."""
    page = browser.new_page(offline=True)
    page.route(re.compile("^https?:"), serve_locally)
    errors: list[object] = []
    page.on("pageerror", lambda error: errors.append(error))
    start = time.perf_counter()
    try:
        page.goto(path.as_uri(), timeout=1000 * patience)
        page.evaluate(TWO_FRAMES)
    except TooSlow:
        return patience
    seconds = time.perf_counter() - start
    page.close()
    if errors:
        raise RuntimeError(f"{path.name} did not load cleanly: {errors[0]}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--patience", type=float, default=300, help="seconds to wait for a page")
    options = parser.parse_args()
    finds = simulated_finds(options.points)
    result = ac.cluster(finds, k=8)
    labeled = finds.assign(cluster=result.labels.astype(str))
    makers = {
        "archclust": lambda: ac.explore(result),
        "GeoDataFrame.explore": lambda: labeled.explore("cluster", tiles=None, legend=False),
    }
    loads = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        browser.new_page().goto("about:blank")  # The browser's own start is no part of either.
        for name, make in makers.items():
            path, start = Path(folder) / f"{len(loads)}.html", time.perf_counter()
            make().save(path)
            written = time.perf_counter() - start
            loads.append(load_seconds(browser, path, options.patience))
            over = "over " * (loads[-1] == options.patience)
            print(
                f"{name:22}{path.stat().st_size / 1e6:6.1f} MB, written in {written:5.1f} s, "
                f"loaded in {over}{loads[-1]:.2f} s"
            )
    print(f"Loads {over}{loads[1] / loads[0]:.0f} times faster.")


if __name__ == "__main__":
    main()
