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

function classList(scheme, colored, refresh) {
  const entries = scheme.classes.map((style, code) =>
    checkbox(
      !scheme.hidden.has(code),
      (on) => {
        scheme.hidden[on ? "delete" : "add"](code);
        refresh();
      },
      colored && swatch(style),
      element("span", { className: "ac-name" }, style.title),
      element("span", { className: "ac-size" }, grouped(style.size)),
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
  return element("section", {}, head, element("div", { className: "ac-classes" }, ...entries));
}

function colorSection(finds, refresh) {
  const lists = element("div");
  const colorBy = (chosen) => {
    finds.coloring = finds.schemes[chosen];
    lists.replaceChildren(classList(finds.coloring, true, refresh));
    if (chosen) lists.append(classList(finds.clusters, false, refresh));
  };
  colorBy(0);
  const names = finds.schemes.map((scheme) => scheme.name);
  const changed = (chosen) => {
    colorBy(chosen);
    refresh();
  };
  return element("div", {}, names.length > 1 && menu("Color by", names, 0, changed), lists);
}

function basemapMenu(map, data) {
  let layer = null;
  const choose = (chosen) => {
    layer?.remove();
    if (!chosen) return;
    const { url, options } = data.basemaps[chosen - 1];
    layer = L.tileLayer(url, { ...options, maxZoom: map.getMaxZoom() }).addTo(map);
  };
  choose(data.basemap);
  const control = menu("Basemap", ["None", ...data.basemaps.map((b) => b.name)], data.basemap, choose);
  control.title = "A basemap needs a network, and its server learns which area you look at.";
  return control;
}

function legend(map, data, finds, overlays, refresh) {
  const switches = overlays.map((overlay) =>
    checkbox(
      overlay.shown,
      (on) => {
        overlay.shown = on;
        refresh();
      },
      overlay.name,
    ),
  );
  const showAll = () => frame(map, data.view.everything);
  const panel = element(
    "details",
    { className: "ac-legend", open: !map.getSize().x || map.getSize().x > 560 },
    element("summary", {}, data.title),
    element(
      "div",
      { className: "ac-body" },
      element("p", { className: "ac-verdict", title: data.sentence }, data.verdict),
      colorSection(finds, refresh),
      switches.length && element("section", { className: "ac-layers" }, ...switches),
      data.basemaps.length && basemapMenu(map, data),
      ...data.notes.map((note) => element("p", { className: "ac-note" }, note)),
      data.view.outliers &&
        element(
          "p",
          { className: "ac-note" },
          `${data.view.outliers} `,
          element("button", { type: "button", onclick: showAll }, "Show everything"),
        ),
    ),
  );
  const fit = () => (panel.style.maxHeight = `${map.getSize().y - 36}px`);
  fit();
  map.on("resize", fit);
  L.DomEvent.disableClickPropagation(panel).disableScrollPropagation(panel);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => panel }).addTo(map);
}
