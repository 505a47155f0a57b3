// One result on the map: its symbols, shapes and overlays.

function overlayLayer(overlay, feature, renderer) {
  if (overlay.kind === "centers") {
    const badge = element("span", {}, feature.label);
    const [x, y] = feature.geometry.coordinates;
    const className = overlay.beside ? "ac-center ac-beside" : "ac-center";
    const icon = L.divIcon({ className, html: badge, iconSize: [0, 0] });
    return L.marker([y, x], { icon, pane: "ac-numbers", interactive: false, keyboard: false });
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

class Clusters {
  constructor(map, data, renderers) {
    Object.assign(this, { map, data, finds: new Finds(data) });
    this.shapes = shapeLayers(map, data, renderers.finds);
    this.symbols = new Symbols(this.finds, this.shapes, { renderer: renderers.finds });
    this.overlays = data.overlays.map((overlay) => ({
      ...overlay,
      layers: overlay.features.map((feature) => [
        feature.code,
        overlayLayer(overlay, feature, renderers.overlays),
      ]),
    }));
  }

  draw() {
    const { map, finds } = this;
    // Outlines lie under points, but over lines and polygons, which would hide them.
    map.getPane("ac-overlays").style.zIndex = this.shapes.size ? 615 : 605;
    finds.count();
    styleShapes(map, finds, this.shapes);
    for (const { shown, layers } of this.overlays) {
      for (const [code, layer] of layers) {
        if (!shown || finds.clusters.hidden.has(code)) layer.remove();
        else tint(layer.addTo(map), finds.coloring === finds.clusters && finds.clusters.classes[code]);
      }
    }
    this.symbols.addTo(map).bringToFront().redraw();
  }

  remove() {
    const overlays = this.overlays.flatMap(({ layers }) => layers.map(([, layer]) => layer));
    for (const layer of [this.symbols, ...this.shapes.values(), ...overlays]) layer.remove();
  }

  // The spots under a mouse event, and where their popup goes; or nothing.
  under(event) {
    const point = this.map.mouseEventToLayerPoint(event);
    const spots = this.symbols.under(point);
    if (spots.length) return [spots, this.finds.position(spots[0])];
    if (event.target.closest(".leaflet-marker-icon")) return null;
    // Small shapes are drawn last.
    const [spot] = [...this.shapes].findLast(([one, layer]) => this.finds.sizes[one] && holds(layer, point)) ?? [];
    return spot === undefined ? null : [[spot], this.map.layerPointToLatLng(point)];
  }
}

function holds(layer, point) {
  return layer.getLayers ? layer.getLayers().some((part) => holds(part, point)) : layer._containsPoint(point);
}
