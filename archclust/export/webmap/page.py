"""A folium map that carries Leaflet and its data inside, and so needs no network."""

import json
import os
import re
import zlib
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import folium
from branca.element import Element, MacroElement
from markupsafe import escape

from archclust.export.files.atomic import atomic

SCRIPTS = ("symbols", "finds", "popup", "search", "legend", "ground", "backdrop", "clusters", "map")
#: What `folium.Icon` takes from the network.
ICON_LINKS = ("awesome", "glyphicons")


class _Verbatim(Element):
    """Text that branca does not run through Jinja, as it does all other."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **_: Any) -> str:
        return self.text


def _text(package: str, path: str) -> str:
    return files(package).joinpath(path).read_text(encoding="utf-8")


def _image(name: str) -> str:
    image = files("xstatic.pkg.leaflet").joinpath(f"data/images/{name}").read_bytes()
    return f"data:image/png;base64,{b64encode(image).decode()}"


@cache
def _library() -> str:
    """Leaflet with its images, then the map's own styles and scripts."""
    style = _text("xstatic.pkg.leaflet", "data/leaflet.css")
    style = re.sub(r"url\(images/(.+?)\)", lambda found: f"url({_image(found[1])})", style)
    style += _text("archclust.export.webmap", "assets/map.css")
    leaflet = _text("xstatic.pkg.leaflet", "data/leaflet.js").partition("//# sourceMappingURL")[0]
    marker = {
        "imagePath": "",
        "iconUrl": _image("marker-icon.png"),
        "iconRetinaUrl": _image("marker-icon-2x.png"),
        "shadowUrl": _image("marker-shadow.png"),
    }
    own = "\n".join(_text("archclust.export.webmap", f"assets/{name}.js") for name in SCRIPTS)
    return (
        f'<link rel="icon" href="data:,">\n<style>{style}</style>\n<script>{leaflet}\n'
        f'L.Icon.Default.imagePath = "";\nL.Icon.Default.mergeOptions({json.dumps(marker)});\n'
        f'</script>\n<script>var archclustMap = (() => {{\n"use strict";\n{own}\n'
        "return archclustMap;\n})();</script>"
    )


class _Clusters(MacroElement):
    """The data, as JSON that no cell can break out of, and the call that draws them."""

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__()
        self._name = "Clusters"
        text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        self.data = text.replace("<", "\\u003c").encode(errors="backslashreplace").decode()

    def render(self, **_: Any) -> None:  # type: ignore[override]
        figure: Any = self.get_root()
        name, parent = self.get_name(), self._parent
        assert parent is not None
        holder = f'<script type="application/json" id="{name}">{self.data}</script>'
        call = (
            f"archclustMap({parent.get_name()}, "
            f'JSON.parse(document.getElementById("{name}").textContent));'
        )
        figure.html.add_child(_Verbatim(holder), name=name)
        figure.script.add_child(_Verbatim(call), name=name)


def _descendants(element: Element) -> Iterator[Element]:
    for child in element._children.values():
        yield child
        yield from _descendants(child)


class OfflineMap(folium.Map):
    """A `folium.Map` of clusters. Add further layers to it as to any other."""

    default_js: list[tuple[str, str]] = []  # noqa: RUF012
    default_css: list[tuple[str, str]] = []  # noqa: RUF012
    glyphicons_css = ""

    def __init__(self, data: dict[str, Any]) -> None:
        in_degrees = data["view"]["frame"] == "degrees"
        super().__init__(
            tiles=None,
            crs="EPSG3857" if in_degrees else "Simple",
            minZoom=0 if in_degrees else -24,
            maxZoom=28,
            zoomSnap=0.05,
        )
        self.title, self.extent = data["title"], data["view"]["everything"]
        clusters = _Clusters(data)
        # The same result gives the same file.
        self._id = clusters._id = f"{zlib.crc32(clusters.data.encode()):08x}"
        self.add_child(clusters)

    def save(self, outfile: Any, close_file: bool = True, **kwargs: Any) -> None:
        """As in folium, a file is replaced unasked. But it is written whole or not at all."""
        if not isinstance(outfile, str | os.PathLike):
            return super().save(outfile, close_file, **kwargs)
        with atomic(outfile, overwrite=True) as scratch:
            super().save(scratch, **kwargs)

    def _get_self_bounds(self) -> Any:
        return self.extent

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        figure: Any = self.get_root()
        figure.title = figure.title or escape(self.title)
        figure.header.add_child(_Verbatim(_library()), name="leaflet")
        added = [child for child in _descendants(self) if not isinstance(child, _Clusters)]
        if added:  # folium's popups and plugins count on jQuery
            jquery = _text("xstatic.pkg.jquery", "data/jquery.min.js")
            figure.header.add_child(_Verbatim(f"<script>{jquery}</script>"), name="jquery")
        if any(isinstance(child, folium.Icon) for child in added):
            self._link_icons()
        super().render(**kwargs)

    def _link_icons(self) -> None:
        self.glyphicons_css = getattr(folium.Map, "glyphicons_css", "")
        self.default_js, self.default_css = (
            [link for link in links if link[0].startswith(ICON_LINKS)]
            for links in (folium.Map.default_js, folium.Map.default_css)
        )
