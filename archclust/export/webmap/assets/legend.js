// The panel: the verdict, the classes with their switches, the layers and the basemaps.

function checkbox(checked, changed, ...label) {
  const box = element("input", { type: "checkbox", checked, onchange: () => changed(box.checked) });
  return element("label", { className: "ac-entry" }, box, ...label);
}

function menu(title, names, chosen, changed) {
  const select = element("select", {}, ...names.map((name) => element("option", {}, name)));
  select.selectedIndex = chosen;
  select.ariaLabel = title;
  select.onchange = () => changed(select.selectedIndex);
  return element("label", { className: "ac-menu" }, element("span", {}, title), select);
}

function classList(finds, scheme, refresh) {
  const entries = scheme.classes.map((style, code) =>
    checkbox(
      !scheme.hidden.has(code),
      (on) => {
        scheme.hidden[on ? "delete" : "add"](code);
        refresh();
      },
      scheme === finds.coloring && swatch(style),
      element("span", { className: "ac-name" }, style.title),
      element("span", { className: "ac-size" }),
    ),
  );
  const setAll = (title, on) => {
    const onclick = () => {
      scheme.hidden = new Set(on ? [] : scheme.classes.keys());
      for (const entry of entries) entry.firstChild.checked = on;
      refresh();
    };
    return element("button", { type: "button", onclick }, title);
  };
  const head = element(
    "div",
    { className: "ac-list-head" },
    element("span", { className: "ac-name" }, scheme.name),
    entries.length > 2 && setAll("all", true),
    entries.length > 2 && setAll("none", false),
  );
  const recount = () =>
    entries.forEach((entry, code) => (entry.lastChild.textContent = grouped(finds.size(scheme, code))));
  recount();
  const list = element("section", {}, head, element("div", { className: "ac-classes" }, ...entries));
  return Object.assign(list, { recount });
}

function colorSection(finds, redraw) {
  const lists = element("div");
  const refresh = () => {
    for (const list of lists.children) list.recount();
    redraw();
  };
  const fill = () => {
    const schemes = [...new Set([finds.coloring, finds.clusters])];
    lists.replaceChildren(...schemes.map((scheme) => classList(finds, scheme, refresh)));
  };
  const changed = (chosen) => {
    finds.coloring = finds.schemes[chosen];
    fill();
    redraw();
  };
  fill();
  const names = finds.schemes.map((scheme) => scheme.name);
  const chosen = finds.schemes.indexOf(finds.coloring);
  return element("div", {}, names.length > 1 && menu("Color by", names, chosen, changed), lists);
}

// The switch between several results, if there are. `follow` sets it to one that is shown.
function partMenu(data, parts, show) {
  if (!data.parts) return null;
  const control = menu(data.switch, data.parts.map((part) => part.name), 0, (at) => show(parts[at]));
  control.classList.add("ac-switch");
  return Object.assign(control, { follow: (part) => (control.lastChild.selectedIndex = parts.indexOf(part)) });
}

class Panel {
  constructor(map, data, search, partMenu, ground, redraw) {
    Object.assign(this, { map, data, partMenu, ground, redraw });
    this.legend = element("details", { className: "ac-legend", open: !map.getSize().x || map.getSize().x > 560 });
    const panel = element("div", { className: "ac-panel" }, search, partMenu, this.legend);
    const fit = () => (panel.style.maxHeight = `${map.getSize().y - 36}px`);
    fit();
    map.on("resize", fit);
    addControl(map, "topright", panel);
  }

  fill(part) {
    const { map, data, ground, redraw } = this;
    const switches = part.overlays.map((overlay) =>
      checkbox(
        overlay.shown,
        (on) => {
          overlay.shown = on;
          redraw();
        },
        overlay.name,
      ),
    );
    const note = (...words) => element("p", { className: "ac-note" }, ...words);
    const showAll = () => frame(map, data.view.everything);
    this.partMenu?.follow(part);
    this.legend.replaceChildren(
      element("summary", {}, part.data.title),
      element(
        "div",
        { className: "ac-body" },
        element("p", { className: "ac-verdict", title: part.data.sentence }, part.data.verdict),
        colorSection(part.finds, redraw),
        element("section", { className: "ac-layers" }, ...switches, ...ground.switches),
        ground.basemaps,
        ...[...part.data.notes, ...data.ground_notes].map((words) => note(words)),
        data.view.outliers &&
          note(`${data.view.outliers} `, element("button", { type: "button", onclick: showAll }, "Show everything")),
      ),
    );
  }
}
