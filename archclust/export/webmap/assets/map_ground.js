// What places the finds without a basemap: a grid, a scale bar, and the first view.

// The largest of 1, 2 or 5 times a power of ten that is at most `length`.
function roundLength(length) {
  const power = 10 ** Math.floor(Math.log10(length));
  return power * [5, 2, 1].find((factor) => factor * power <= length * (1 + 1e-9));
}

function degrees(value, negative, positive) {
  const side = Math.abs(value) % 180 < 1e-9 ? "" : value < 0 ? negative : positive;
  return `${grouped(Math.abs(value))}°${side}`;
}

// Lines of the local grid, or of longitude and latitude where the view is regional.
const Grid = Painting.extend({
  options: { interactive: false },
  initialize({ frame, signs }, options) {
    L.setOptions(this, options);
    this.isLocal = frame === "local";
    // A grid that grows to the west or south is drawn reversed, but labelled with its own numbers.
    this.own = (value, side) => grouped(value * signs[side] + 0);
  },

  paint(context, { min, max }) {
    const map = this._map;
    const view = map.getBounds().pad(0.1);
    const step = roundLength(((view.getEast() - view.getWest()) * 190) / (map.getSize().x || 1));
    if (!(step >= (this.isLocal ? 1e-6 : 0.005))) return;
    const ticks = (low, high) =>
      Array.from(
        { length: Math.max(0, Math.min(100, Math.floor(high / step) - Math.ceil(low / step) + 1)) },
        (_, tick) => (Math.ceil(low / step) + tick) * step + 0,
      );
    const corner = map.containerPointToLayerPoint([0, map.getSize().y]);
    const rule = (left, top, width, height, label, x, y) => {
      context.fillStyle = "rgba(60, 60, 60, 0.11)";
      context.fillRect(left, top, width, height);
      context.fillStyle = "#6d6d68";
      context.fillText(label, x, y);
    };
    context.font = "10px system-ui, sans-serif";
    for (const east of ticks(view.getWest(), view.getEast())) {
      const { x } = map.latLngToLayerPoint([view.getCenter().lat, east]);
      const label = this.isLocal ? this.own(east, 0) : degrees(L.Util.wrapNum(east, [-180, 180]), "W", "E");
      rule(x, min.y, 1, max.y - min.y, x > corner.x + 30 ? label : "", x + 4, corner.y - 5);
    }
    for (const north of ticks(view.getSouth(), view.getNorth())) {
      if (!this.isLocal && Math.abs(north) > 85) continue;
      const { y } = map.latLngToLayerPoint([north, view.getCenter().lng]);
      const label = this.isLocal ? this.own(north, 1) : degrees(north, "S", "N");
      const isClear = y < corner.y - 56 && y > corner.y - map.getSize().y + 96;
      rule(min.x, y, max.x - min.x, 1, isClear ? label : "", corner.x + 5, y - 4);
    }
  },
});

// Leaflet's own bar knows neither grid units nor lengths below a metre.
function scaleBar(map, { unit, scale }) {
  const bar = element("div", { className: "ac-scale" });
  const words = (length) => {
    if (unit !== "m") return `${grouped(length)} ${length === 1 ? unit.replace(/s$/, "") : unit}`;
    if (length >= 1000) return `${grouped(length / 1000)} km`;
    return length >= 1 ? `${grouped(length)} m` : `${grouped(length * 100)} cm`;
  };
  const update = () => {
    const middle = map.getSize().divideBy(2);
    const ends = [middle, middle.add([10, 0])].map((end) => map.containerPointToLatLng(end));
    const perPixel = (scale * map.distance(...ends)) / 10;
    if (!(perPixel > 0)) return;
    const length = roundLength(perPixel * 170);
    bar.style.width = `${length / perPixel}px`;
    bar.textContent = words(length);
  };
  Object.assign(L.control({ position: "bottomleft" }), { onAdd: () => bar }).addTo(map);
  map.on("moveend", update);
  update();
}

// Fit bounds into the part of the map that the legend leaves free.
function frame(map, bounds) {
  const panel = map.getContainer().querySelector(".ac-legend[open]");
  const covered = panel ? panel.offsetWidth + 10 : 0;
  map.fitBounds(bounds, {
    paddingTopLeft: [48, 26],
    paddingBottomRight: [covered + 26, 44],
    animate: false,
  });
}
