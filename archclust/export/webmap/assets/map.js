// Puts the parts together on folium's map.

function overlayLayer(overlay, feature, renderer) {
  if (overlay.kind === "centers") {
    const badge = element("span", {}, feature.label);
    const [x, y] = feature.geometry.coordinates;
    const className = overlay.beside ? "ac-center ac-beside" : "ac-center";
    const icon = L.divIcon({ className, html: badge, iconSize: [0, 0] });
    return L.marker([y, x], { icon, interactive: false, keyboard: false });
  }
  const looks = {
    boundary: { weight: 2, fill: false },
    outlines: { weight: 1.3 },
    circles: { weight: 2, dashArray: "6 5", fill: false },
  };
  return L.geoJSON(feature.geometry, {
    renderer,
    interactive: false,
    style: looks[overlay.kind],
    pointToLayer: () => null,
  });
}

// Without a style, as when the colors stand for a criterion, an overlay is gray.
function tint(layer, style) {
  const color = style ? style.color : "#444";
  if (layer.setStyle) layer.setStyle({ color, fillOpacity: style ? 0.09 : 0 });
  else layer.getElement().firstChild.style.borderColor = color;
}

function archclustMap(map, data) {
  const finds = new Finds(data);
  map.createPane("ac-finds").style.zIndex = 380;
  // Outlines lie under points, but over lines and polygons, which would hide them.
  map.createPane("ac-overlays").style.zIndex = data.spots.shapes.length ? 390 : 370;
  const renderer = L.canvas({ pane: "ac-finds", tolerance: 2 });
  const overlayRenderer = L.svg({ pane: "ac-overlays" });
  const shapes = shapeLayers(map, data, renderer);
  const symbols = new Symbols(finds, shapes, { renderer });
  const overlays = data.overlays.map((overlay) => ({
    ...overlay,
    layers: overlay.features.map((feature) => [
      feature.code,
      overlayLayer(overlay, feature, overlayRenderer),
    ]),
  }));

  const draw = () => {
    styleShapes(map, finds, shapes);
    for (const { shown, layers } of overlays) {
      for (const [code, layer] of layers) {
        if (!shown || finds.clusters.hidden.has(code)) layer.remove();
        else tint(layer.addTo(map), finds.coloring === finds.clusters && finds.clusters.classes[code]);
      }
    }
    symbols.addTo(map).bringToFront().redraw();
  };
  const popup = L.popup({ minWidth: 235, maxWidth: 340, autoPanPadding: [16, 16] });
  const open = (spots, position) => {
    const panel = map.getContainer().querySelector(".ac-legend[open]");
    popup.options.autoPanPaddingBottomRight = [(panel?.offsetWidth ?? 0) + 20, 16];
    popup.setLatLng(position).setContent(popupContent(data, finds, spots)).openOn(map);
  };
  symbols.on("click", ({ layerPoint }) => {
    const spots = symbols.under(layerPoint);
    if (spots.length) open(spots, finds.position(spots[0]));
  });
  for (const [spot, layer] of shapes) layer.on("click", ({ latlng }) => open([spot], latlng));

  legend(map, data, finds, overlays, () => {
    popup.remove();
    finds.count();
    draw();
  });
  // A map in a hidden tab or notebook cell has no size yet.
  const start = () => (map.getSize().x ? frame(map, data.view.first) : map.once("resize", start));
  start();
  if (data.view.frame !== "polar") new Grid(data.view, { renderer }).addTo(map);
  scaleBar(map, data.view);
  map.attributionControl.setPrefix(false);
  draw();
}
