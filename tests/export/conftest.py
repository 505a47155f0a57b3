"""A browser that opens pages from disk, with every request blocked and recorded."""

import json
import re
import shutil

import pytest


class Visit:
    """An open page, with the errors and requests that it has made."""

    def __init__(self, page, path, allowed):
        self.page, self.errors, self.requests = page, [], []
        address = path.as_uri()

        def block(route):
            if route.request.url == address or route.request.url.startswith(f"{allowed}/"):
                return route.continue_()
            self.requests.append(route.request.url)
            return route.abort()

        page.route("**/*", block)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.set_default_timeout(10_000)
        page.goto(address)
        self.settle()

    def settle(self):
        self.page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )

    def map(self, expression):
        """Evaluate JavaScript in which `map` is the Leaflet map."""
        return self.page.evaluate(
            f"(map => {expression})(window[document.querySelector('.folium-map').id])"
        )

    def pixel(self, x, y):
        """Where a point of the map (longitude and latitude, or grid x and y) is in the window."""
        point = self.map(f"map.latLngToContainerPoint([{y}, {x}])")
        return point["x"], point["y"]

    def paint(self, x, y, right=0):
        """The color and opacity that are drawn at a point of the map."""
        self.settle()
        across, down = self.pixel(x, y)
        *rgb, alpha = self.page.evaluate(
            """([x, y]) => {
                const canvas = document.querySelector(".leaflet-ac-finds-pane canvas");
                const box = canvas.getBoundingClientRect();
                return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data];
            }""",
            [across + right, down],
        )
        return "#" + bytes(rgb).hex(), alpha / 255

    def popup(self, x, y):
        """Click a point of the map, and return the popup that opens."""
        self.map("void map.closePopup()")
        self.page.locator(".ac-popup").wait_for(state="detached")
        self.page.mouse.click(*self.pixel(x, y))
        popup = self.page.locator(".ac-popup")
        popup.wait_for()
        # The map pans to fit the popup, and a click meanwhile could miss its buttons.
        self.page.locator(".leaflet-pan-anim").wait_for(state="detached")
        self.settle()
        return popup


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("there is no chromium on PATH")
    return program


@pytest.fixture(scope="module")
def browser(chromium):
    """One for each module: Playwright keeps an event loop running, which would upset others."""
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a file, or a folium map after saving it."""
    context = browser.new_context()

    def open_page(target, width=1000, allowed=None):
        if hasattr(target, "save"):
            target.save(tmp_path / "map.html")
            target = tmp_path / "map.html"
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 700})
        return Visit(page, target, allowed)

    yield open_page
    context.close()


@pytest.fixture(scope="session")
def map_json():
    """Read the data out of a map's page."""

    def read(page):
        html = page if isinstance(page, str) else page.get_root().render()
        return json.loads(re.search(r'type="application/json"[^>]*>(.*?)</script>', html)[1])

    return read
