// The rows, gathered on their spots. A spot is one distinct point, line or polygon.

class Finds {
  constructor(data) {
    const { x, y, origin, step } = data.spots;
    this.x = Float64Array.from(x, (steps) => origin[0] + steps * step);
    this.y = Float64Array.from(y, (steps) => origin[1] + steps * step);
    this.membership = data.membership;
    this.schemes = data.schemes.map((scheme) => ({ ...scheme, hidden: new Set() }));
    [this.clusters, this.coloring] = [this.schemes[0], this.schemes[data.coloring]];
    this.spotOf = (row) => (data.spots.of_row ? data.spots.of_row[row] : row);
    // The rows of a spot are a chain: first[spot], next[that row], and so on until -1.
    this.first = new Int32Array(x.length).fill(-1);
    this.next = new Int32Array(this.clusters.codes.length);
    for (let row = this.next.length - 1; row >= 0; row--) {
      const spot = this.spotOf(row);
      this.next[row] = this.first[spot];
      this.first[spot] = row;
    }
  }

  position(spot) {
    return L.latLng(this.y[spot], this.x[spot]);
  }

  shows(row) {
    const { clusters, coloring } = this;
    return !clusters.hidden.has(clusters.codes[row]) && !coloring.hidden.has(coloring.codes[row]);
  }

  reveal(row) {
    for (const scheme of this.schemes) scheme.hidden.delete(scheme.codes[row]);
  }

  // The rows of a class in the whole table, less those that the other list's switches hide.
  size(scheme, code) {
    const { clusters, coloring } = this;
    if (coloring === clusters) return scheme.classes[code].size;
    const isCluster = scheme === clusters;
    const counts = isCluster ? coloring.by_cluster[code] : coloring.by_cluster.map((line) => line[code]);
    const { hidden } = isCluster ? coloring : clusters;
    return counts.reduce((sum, count, other) => sum + (hidden.has(other) ? 0 : count), 0);
  }

  rows(spot) {
    const rows = [];
    for (let row = this.first[spot]; row >= 0; row = this.next[row]) {
      if (this.shows(row)) rows.push(row);
    }
    return rows;
  }

  // The classes of some rows, commonest first, each with its rows.
  mix(rows) {
    const members = new Map();
    for (const row of rows) {
      const code = this.coloring.codes[row];
      if (!members.has(code)) members.set(code, []);
      members.get(code).push(row);
    }
    return [...members]
      .map(([code, its]) => [this.coloring.classes[code], its])
      .sort((one, other) => other[1].length - one[1].length);
  }

  // Work out how each spot looks, after a switch in the legend.
  count() {
    const spots = this.x.length;
    this.sizes = new Int32Array(spots);
    this.styles = new Array(spots);
    this.opacity = new Float32Array(spots).fill(1);
    this.pies = new Map();
    const [behind, stacks, single] = [[], [], []];
    for (let spot = 0; spot < spots; spot++) {
      const rows = this.rows(spot);
      if (!rows.length) continue;
      let style = this.coloring.classes[this.coloring.codes[rows[0]]];
      if (rows.length > 1) {
        const parts = this.mix(rows).map(([part, its]) => [part, its.length]);
        if (parts.length > 1) this.pies.set(spot, parts);
        style = parts[0][0];
      }
      if (this.membership && this.coloring === this.clusters) {
        const sum = rows.reduce((total, row) => total + (this.membership[row] ?? 100), 0);
        this.opacity[spot] = Math.max(0.15, sum / rows.length / 100);
      }
      this.sizes[spot] = rows.length;
      this.styles[spot] = style;
      (rows.length > 1 ? stacks : style.behind ? behind : single).push(spot);
    }
    stacks.sort((one, other) => this.sizes[other] - this.sizes[one]);
    this.order = behind.concat(stacks, single);
  }
}

// A layer that paints the whole of its canvas, in pixels of the map's layer plane.
const Painting = L.Path.extend({
  options: { weight: 0, interactive: false },
  _project() {},
  _update() {
    this._pxBounds = this._renderer._bounds;
    this._updatePath();
  },
  _updatePath() {
    if (!this._renderer._drawing) return;
    const context = this._renderer._ctx;
    context.save();
    context.globalAlpha = 1;
    context.setLineDash([]);
    this.paint(context, this._renderer._bounds);
    context.restore();
  },
});

// Above this many spots in view, plain squares stand in for symbols.
const CROWD = 15000;
// A line or polygon smaller than this, in pixels, gets a symbol so that it can be seen.
const SMALLEST_SHAPE = 7;

// Every symbol in one layer: a layer for each would take seconds to load.
const Symbols = Painting.extend({
  initialize(finds, shapes, options) {
    L.setOptions(this, options);
    Object.assign(this, { finds, shapes, drawn: [] });
  },

  // Pixels at zoom 0, of which those at any other zoom are a multiple.
  beforeAdd(map) {
    Painting.prototype.beforeAdd.call(this, map);
    this.across = new Float64Array(this.finds.x.length);
    this.down = new Float64Array(this.finds.x.length);
    for (let spot = 0; spot < this.across.length; spot++) {
      ({ x: this.across[spot], y: this.down[spot] } = map.project(this.finds.position(spot), 0));
    }
  },

  pixelX(spot) {
    return this.across[spot] * this.scale - this.origin.x;
  },

  pixelY(spot) {
    return this.down[spot] * this.scale - this.origin.y;
  },

  radius(spot) {
    return this.base * (1 + 0.6 * Math.log10(this.finds.sizes[spot]));
  },

  needsSymbol(spot) {
    const shape = this.shapes.get(spot);
    if (!shape || this.finds.sizes[spot] > 1) return true;
    return shape.pixels * this.scale < SMALLEST_SHAPE;
  },

  paint(context, { min, max }) {
    this.scale = this._map.getZoomScale(this._map.getZoom(), 0);
    this.origin = this._map.getPixelOrigin();
    this.drawn = this.finds.order.filter((spot) => {
      const [x, y] = [this.pixelX(spot), this.pixelY(spot)];
      return x >= min.x && x <= max.x && y >= min.y && y <= max.y && this.needsSymbol(spot);
    });
    const room = Math.sqrt(((max.x - min.x) * (max.y - min.y)) / 1e6);
    const wanted = (7.6 - 1.2 * Math.log10(this.drawn.length + 1)) * Math.min(1, room ** 0.4);
    this.base = Math.max(2, Math.min(6, wanted));
    if (this.drawn.length > CROWD) this.paintCrowd(context);
    else for (const spot of this.drawn) this.paintSpot(context, spot);
  },

  paintSpot(context, spot) {
    const { pies, styles, opacity } = this.finds;
    const [x, y, radius] = [this.pixelX(spot), this.pixelY(spot), this.radius(spot)];
    context.globalAlpha = opacity[spot];
    if (pies.has(spot)) drawPie(context, x, y, radius, pies.get(spot));
    else drawSymbol(context, x, y, radius, styles[spot]);
  },

  // A stride through the spots, so that no class of a sorted table covers the others.
  paintCrowd(context) {
    const { styles, opacity } = this.finds;
    const stride = 61;
    for (let start = 0; start < stride; start++) {
      for (let at = start; at < this.drawn.length; at += stride) {
        const spot = this.drawn[at];
        context.globalAlpha = opacity[spot];
        context.fillStyle = styles[spot].color;
        context.fillRect(Math.round(this.pixelX(spot)) - 1, Math.round(this.pixelY(spot)) - 1, 2, 2);
      }
    }
  },

  // The spots whose symbols lie under a point, nearest first.
  under(point) {
    const distance = (spot) => Math.hypot(this.pixelX(spot) - point.x, this.pixelY(spot) - point.y);
    return this.drawn
      .filter((spot) => Math.abs(this.pixelX(spot) - point.x) < 40)
      .filter((spot) => distance(spot) <= this.radius(spot) + 3)
      .sort((one, other) => distance(one) - distance(other));
  },
});

function shapeLayers(map, data, renderer) {
  return new Map(
    data.spots.shapes.map(([spot, geometry]) => {
      const layer = L.geoJSON(geometry, {
        renderer,
        pointToLayer: (_, position) => L.circleMarker(position, { renderer, radius: 4 }),
      });
      const bounds = layer.getBounds();
      const [one, other] = [bounds.getSouthWest(), bounds.getNorthEast()];
      layer.pixels = map.project(one, 0).distanceTo(map.project(other, 0));
      layer.isArea = geometry.type.endsWith("Polygon");
      return [spot, layer];
    }),
  );
}

function styleShapes(map, finds, shapes) {
  for (const [spot, layer] of shapes) {
    if (!finds.sizes[spot]) {
      layer.remove();
      continue;
    }
    const { color, hollow } = finds.styles[spot];
    const opacity = finds.opacity[spot];
    // Where rows are mixed, the pie gives the colors and the shape stays neutral.
    const fill = finds.pies.has(spot) ? "#d9d9d4" : color;
    layer.setStyle({
      color: layer.isArea ? "#444" : fill,
      weight: layer.isArea ? (shapes.size > 200 ? 0.3 : 0.8) : 3,
      opacity: layer.isArea ? 0.9 : opacity,
      dashArray: hollow ? "3 4" : null,
      fillColor: fill,
      fillOpacity: hollow ? 0.1 : 0.75 * opacity,
    });
    layer.addTo(map).bringToFront();
  }
}
