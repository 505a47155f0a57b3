// What lies beneath the finds: coasts and rivers, tiles, and the user's own layers.

// Returns its switch. It hides itself where the reader has zoomed past its accuracy.
function geographyLayer(map, view, { layers, credit, least_view }) {
  const renderer = L.canvas({ pane: "ac-geography" });
  const shapes = layers.map(([shape, style]) => L.geoJSON(shape, { renderer, style, interactive: false }));
  const layer = L.layerGroup(shapes, { attribution: credit.replace("&", "&amp;") });
  let isWanted = true;
  const update = () => {
    const metres = groundPerPixel(map, view) * Math.max(map.getSize().x, map.getSize().y);
    if (isWanted && metres >= least_view) layer.addTo(map);
    else layer.remove();
  };
  map.on("moveend", update);
  return checkbox(
    true,
    (on) => {
      isWanted = on;
      update();
    },
    "Coast and rivers",
  );
}

// Returns its switch.
function ownLayer(map, { name, image, bounds, shapes, color, fill }, position) {
  const pane = `ac-backdrop-${position}`;
  map.createPane(pane, map.getPane("ac-backdrops")).style.zIndex = position;
  const options = { pane, renderer: L.canvas({ pane }), interactive: false };
  const layer = image
    ? L.imageOverlay(image, bounds, { pane, alt: name })
    : L.geoJSON(shapes, {
        ...options,
        style: { color, weight: 1, fillOpacity: fill },
        pointToLayer: (_, place) => L.circleMarker(place, { ...options, radius: 2 }),
      });
  layer.addTo(map);
  return checkbox(true, (on) => (on ? layer.addTo(map) : layer.remove()), name);
}

function basemapMenu(map, data) {
  const status = element("p", { className: "ac-note ac-status", role: "status" });
  // OpenStreetMap refuses a page that cannot say which site it is on.
  const onSite = document.baseURI.startsWith("http");
  const refused = data.basemaps.find((basemap) => basemap.needs_site && !onSite);
  const offered = data.basemaps.filter((basemap) => basemap !== refused);
  let layer = null;
  const choose = (chosen) => {
    layer?.off("tileload tileerror").remove();
    status.textContent = "";
    if (!chosen) return;
    const { name, url, options } = offered[chosen - 1];
    layer = L.tileLayer(url, { ...options, maxZoom: map.getMaxZoom() });
    layer.on("tileerror", () => {
      status.textContent = `${name} did not load. It needs a network, and its server may refuse.`;
    });
    layer.once("tileload", () => {
      layer.off("tileerror");
      status.textContent = "";
    });
    layer.addTo(map);
  };
  const first = refused ? 0 : data.basemap;
  choose(first);
  if (refused) status.textContent = `${refused.name} loads only once this page is on a web server.`;
  const control = menu("Basemap", ["None", ...offered.map(({ name }) => name)], first, choose);
  control.title = "A basemap needs a network, and its server learns which area you look at.";
  return element("div", {}, control, status);
}

// Adds the layers, and returns their part of the legend.
function groundControls(map, data) {
  const own = data.backdrops.map((layer, position) => ownLayer(map, layer, position));
  return {
    switches: [...own.reverse(), data.geography && geographyLayer(map, data.view, data.geography)],
    basemaps: data.basemaps.length && basemapMenu(map, data),
  };
}
