// The popup: one row at a time, with a way to every other row on the spot or under the pointer.

function cell(column, row) {
  const value = column.values[row];
  return column.levels ? column.levels[value] : value;
}

function heading(data, { name }) {
  return data.view.coarsened.includes(name) ? `${name} (coarsened)` : name;
}

function rowTable(data, finds, row) {
  const cluster = finds.clusters.classes[finds.clusters.codes[row]];
  const lines = [
    ["Row", grouped(data.row_numbers ? data.row_numbers[row] : row + 1)],
    ["Membership", data.membership?.[row] == null ? null : `${data.membership[row]}%`],
    ...data.columns.map((column) => [heading(data, column), cell(column, row)]),
  ].filter(([, value]) => value != null);
  const line = ([name, value]) =>
    element("tr", {}, element("th", {}, name), element("td", {}, String(value)));
  return [
    element("div", { className: "ac-heading" }, swatch(cluster), cluster.title),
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

function popupContent(data, finds, spots) {
  const rows = spots.flatMap((spot) => finds.mix(finds.rows(spot)).flatMap(([, its]) => its));
  const card = element("div", {}, ...rowTable(data, finds, rows[0]));
  if (rows.length === 1) return element("div", { className: "ac-popup" }, card);

  const place = element("input", { type: "number", min: 1, max: rows.length, value: 1 });
  const show = (at) => {
    const wrapped = ((Math.round(at) % rows.length) + rows.length) % rows.length;
    place.value = wrapped + 1;
    card.replaceChildren(...rowTable(data, finds, rows[wrapped]));
  };
  const step = (sign, ariaLabel, by) =>
    element("button", { type: "button", ariaLabel, onclick: () => show(place.value - 1 + by) }, sign);
  place.ariaLabel = "Go to";
  place.onchange = () => show(place.value - 1);
  const mix = finds.mix(rows);
  // The pager comes last: the popup grows upward, so its buttons stay under the pointer.
  return element(
    "div",
    { className: "ac-popup" },
    card,
    mix.length > 1 && mixList(mix, (row) => show(rows.indexOf(row))),
    element(
      "div",
      { className: "ac-pager" },
      step("‹", "Previous", -1),
      element("span", {}, place, ` of ${grouped(rows.length)} here`),
      step("›", "Next", 1),
    ),
  );
}
