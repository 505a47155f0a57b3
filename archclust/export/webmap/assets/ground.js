// What places the finds without a basemap: a grid, a scale bar, and the way back to the first view.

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
      Object.assign(context, { fillStyle: "#5f5f5a", strokeStyle: "rgba(255, 255, 255, 0.7)", lineWidth: 2.5 });
      context.strokeText(label, x, y);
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
      const isClear = y < corner.y - 56 && y > corner.y - map.getSize().y + 136;
      rule(min.x, y, max.x - min.x, 1, isClear ? label : "", corner.x + 5, y - 4);
    }
  },
});

function lengthWords(length, unit) {
  if (unit !== "m") return `${grouped(length)} ${length === 1 ? unit.replace(/s$/, "") : unit}`;
  if (length >= 1000) return `${grouped(length / 1000)} km`;
  return length >= 1 ? `${grouped(length)} m` : `${grouped(length * 100)} cm`;
}

// In metres or grid units, at the middle of the view.
function groundPerPixel(map, { scale }) {
  const middle = map.getSize().divideBy(2);
  const ends = [middle, middle.add([10, 0])].map((end) => map.containerPointToLatLng(end));
  return (scale * map.distance(...ends)) / 10;
}

// Leaflet's own bar knows neither grid units nor lengths below a metre.
function scaleBar(map, view) {
  const bar = element("div", { className: "ac-scale" });
  const update = () => {
    const perPixel = groundPerPixel(map, view);
    if (!(perPixel > 0)) return;
    const length = roundLength(perPixel * 170);
    bar.style.width = `${length / perPixel}px`;
    bar.textContent = lengthWords(length, view.unit);
  };
  addControl(map, "bottomleft", bar);
  map.on("moveend", update);
  update();
}

function addControl(map, position, node) {
  L.DomEvent.disableClickPropagation(node).disableScrollPropagation(node);
  Object.assign(L.control({ position }), { onAdd: () => node }).addTo(map);
}

// The margins that the buttons and the legend cover: left and top, then right and bottom.
function covered(map, least) {
  const panel = map.getContainer().querySelector(".ac-panel");
  const isBeside = map.getSize().x - panel.offsetWidth - 70 >= least;
  if (isBeside) return [[54, 14], [panel.offsetWidth + 22, 44]];
  return [[8, Math.max(panel.offsetHeight + 18, 122)], [8, 44]];
}

// Fit bounds into the part of the map that is free.
function frame(map, bounds) {
  const [near, far] = covered(map, 240).map((margins) => L.point(margins).add([10, 10]));
  map.fitBounds(bounds, { paddingTopLeft: near, paddingBottomRight: far, animate: false });
}

function homeButton(map, view) {
  const title = "Back to the first view";
  const onclick = () => frame(map.closePopup(), view.first);
  const button = element("button", { type: "button", title, ariaLabel: title, onclick });
  button.innerHTML = '<svg viewBox="0 0 16 16"><path d="M8 1 0 8.5h2.2V15h4.2v-4.5h3.2V15h4.2V8.5H16z"/></svg>';
  addControl(map, "topleft", element("div", { className: "leaflet-bar ac-home" }, button));
}
