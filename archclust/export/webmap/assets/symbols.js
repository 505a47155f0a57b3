// Elements and symbols. Text from the table reaches the page only as text nodes.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const grouped = (number) => number.toLocaleString("en-US", { maximumFractionDigits: 9 });

function corners(count, radius, turn, inner = radius) {
  return Array.from({ length: count }, (_, corner) => {
    const angle = 2 * Math.PI * (corner / count + turn);
    const reach = corner % 2 ? inner : radius;
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  });
}

function cross(turn) {
  return [0, 1, 2, 3].flatMap((arm) => {
    const angle = 2 * Math.PI * (arm / 4 + turn);
    const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
    return [[-0.42, -1.15], [0.42, -1.15], [0.42, -0.42]].map(([x, y]) => [
      x * cos - y * sin,
      x * sin + y * cos,
    ]);
  });
}

// The figures' markers, by matplotlib's names, each with about the area of the unit circle.
const MARKERS = {
  s: corners(4, 1.25, 1 / 8),
  D: corners(4, 1.25, 0),
  d: corners(4, 1.45, 0, 0.95),
  "^": corners(3, 1.42, 0),
  ">": corners(3, 1.42, 1 / 4),
  v: corners(3, 1.42, 1 / 2),
  "<": corners(3, 1.42, 3 / 4),
  p: corners(5, 1.15, 0),
  h: corners(6, 1.1, 0),
  "*": corners(10, 1.55, 0, 0.7),
  P: cross(0),
  X: cross(1 / 8),
};

function drawSymbol(context, x, y, radius, { marker, color, hollow }) {
  context.beginPath();
  if (marker in MARKERS) {
    for (const [across, down] of MARKERS[marker]) {
      context.lineTo(x + across * radius, y + down * radius);
    }
    context.closePath();
  } else {
    context.arc(x, y, marker === "." ? radius * 0.65 : radius, 0, 2 * Math.PI);
  }
  context.fillStyle = hollow ? "#fff" : color;
  context.strokeStyle = hollow ? color : "rgba(20, 20, 20, 0.65)";
  context.lineWidth = hollow ? 1.4 : 0.7;
  context.fill();
  context.stroke();
}

// `parts` are pairs of a style and a count.
function drawPie(context, x, y, radius, parts) {
  const total = parts.reduce((sum, [, count]) => sum + count, 0);
  let angle = -Math.PI / 2;
  for (const [style, count] of parts) {
    context.beginPath();
    context.moveTo(x, y);
    context.arc(x, y, radius, angle, (angle += (2 * Math.PI * count) / total));
    context.fillStyle = style.hollow ? "#fff" : style.color;
    context.fill();
  }
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.strokeStyle = "rgba(20, 20, 20, 0.75)";
  context.lineWidth = 0.8;
  context.stroke();
}

function swatch(style) {
  const canvas = element("canvas", { className: "ac-swatch", width: 36, height: 36 });
  drawSymbol(canvas.getContext("2d"), 18, 18, 11, style);
  return canvas;
}
