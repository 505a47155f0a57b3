// The popup: one row at a time, with a way to every other row on the spot or under the pointer.

function cell(column, row) {
  const value = column.values[row];
  return column.levels ? column.levels[value] : value;
}

const rowNumber = (data, row) => (data.row_numbers ? data.row_numbers[row] : row + 1);

function rowTable(view, { data, finds }, row) {
  const { classes, codes } = finds.clusters;
  const heading = ({ name }) => (view.coarsened.includes(name) ? `${name} (coarsened)` : name);
  const lines = [
    ["Row", grouped(rowNumber(data, row))],
    ["Membership", data.membership?.[row] == null ? null : `${data.membership[row]}%`],
    ["Doubtful", data.rivals?.[row] ? `It could be in ${classes[data.rivals[row] - 1].title}` : null],
    ...data.columns.map((column) => [heading(column), cell(column, row)]),
  ].filter(([, value]) => value != null);
  const line = ([name, value]) =>
    element("tr", {}, element("th", {}, name), element("td", {}, String(value)));
  return [
    element("div", { className: "ac-heading" }, swatch(classes[codes[row]]), classes[codes[row]].title),
    element("div", { className: "ac-cells" }, element("table", {}, ...lines.map(line))),
  ];
}

function mixList(mix, choose) {
  const part = ([style, rows]) =>
    element(
      "button",
      { type: "button", className: "ac-part", onclick: () => choose(rows[0]) },
      swatch(style),
      `${style.title}: ${grouped(rows.length)}`,
    );
  return element("div", { className: "ac-mix" }, ...mix.map(part));
}

class RowPopup {
  constructor(map, view) {
    Object.assign(this, { map, view, popup: L.popup({ minWidth: 235, maxWidth: 340 }) });
  }

  close() {
    this.popup.remove();
  }

  // It starts at `firstRow`, if one is given.
  open(part, spots, position, firstRow) {
    const { map, popup } = this;
    const width = Math.min(340, map.getSize().x - 60);
    const legend = map.getContainer().querySelector(".ac-legend");
    if (map.getSize().x < legend.offsetWidth + width + 110) legend.open = false;
    const [autoPanPaddingTopLeft, autoPanPaddingBottomRight] = covered(map, width + 40);
    L.setOptions(popup, { maxWidth: width, autoPanPaddingTopLeft, autoPanPaddingBottomRight });
    const content = this.content(part, spots, firstRow);
    popup.remove().setLatLng(position).setContent(content).openOn(map);
    return content;
  }

  // Go to a row that was searched for. Escape leads back to `focusAfter`.
  openRow(part, row, focusAfter) {
    const spot = part.finds.spotOf(row);
    const zoom = Math.max(this.map.getZoom(), this.map.getBoundsZoom(this.view.first) + 1);
    this.map.setView(part.finds.position(spot), zoom, { animate: false });
    const content = this.open(part, [spot], part.finds.position(spot), row);
    content.onkeydown = ({ key }) => {
      if (key !== "Escape") return;
      this.close();
      focusAfter.focus();
    };
    content.focus({ preventScroll: true });
  }

  content(part, spots, firstRow) {
    const { finds } = part;
    const rows = spots.flatMap((spot) => finds.mix(finds.rows(spot)).flatMap(([, its]) => its));
    const start = Math.max(rows.indexOf(firstRow), 0);
    const card = element("div", { ariaLive: "polite" }, ...rowTable(this.view, part, rows[start]));
    const properties = { className: "ac-popup", role: "dialog", ariaLabel: "Row", tabIndex: -1 };
    if (rows.length === 1) return element("div", properties, card);

    const place = element("input", { type: "number", min: 1, max: rows.length, value: start + 1 });
    const show = (at) => {
      const wrapped = ((Math.round(at) % rows.length) + rows.length) % rows.length;
      place.value = wrapped + 1;
      card.replaceChildren(...rowTable(this.view, part, rows[wrapped]));
      this.popup._adjustPan();
    };
    const step = (sign, ariaLabel, by) =>
      element("button", { type: "button", ariaLabel, onclick: () => show(place.value - 1 + by) }, sign);
    place.ariaLabel = "Go to";
    place.onchange = () => show(place.value - 1);
    const mix = finds.mix(rows);
    // The pager comes last: the popup grows upward, so its buttons stay under the pointer.
    return element(
      "div",
      properties,
      card,
      spots.length > 1 && element("p", { className: "ac-spread" }, this.spread(finds, spots)),
      mix.length > 1 && mixList(mix, (row) => show(rows.indexOf(row))),
      element(
        "div",
        { className: "ac-pager" },
        step("‹", "Previous", -1),
        element("span", {}, place, ` of ${grouped(rows.length)} ${spots.length > 1 ? "nearby" : "here"}`),
        step("›", "Next", 1),
      ),
    );
  }

  // Says that the rows are not on one spot.
  spread(finds, spots) {
    const farthestFrom = (from) =>
      spots
        .map((spot) => [this.map.distance(finds.position(from), finds.position(spot)), spot])
        .reduce((most, other) => (other[0] > most[0] ? other : most));
    const [reach] = farthestFrom(farthestFrom(spots[0])[1]);
    const apart = lengthWords(Number((reach * this.view.scale).toPrecision(2)), this.view.unit);
    return `These rows lie on ${grouped(spots.length)} spots, up to ${apart} apart. Zoom in to part them.`;
  }
}
