// Puts the parts together on folium's map.

// Leaflet has tiles at 200, and the layers that a user adds from 400 to 600.
const PANES = { geography: 150, backdrops: 250, overlays: 605, finds: 610, numbers: 620 };

// The finds cover the user's layers but let the pointer through, so clicks are caught on the way down.
function watchPointer(map, under, open) {
  const container = map.getContainer();
  const find = (event) => !event.target.closest(".leaflet-control, .leaflet-popup") && under(event);
  const click = (event) => {
    const found = !map.dragging.moved() && find(event);
    if (!found) return;
    event.stopPropagation();
    open(...found);
  };
  const hover = (event) => container.classList.toggle("ac-pointing", !event.buttons && !!find(event));
  container.addEventListener("click", click, true);
  container.addEventListener("mousemove", L.Util.throttle(hover, 50));
}

function archclustMap(map, data) {
  for (const [name, zIndex] of Object.entries(PANES)) {
    Object.assign(map.createPane(`ac-${name}`).style, { zIndex, pointerEvents: "none" });
  }
  const renderers = {
    finds: L.canvas({ pane: "ac-finds", tolerance: 2 }),
    overlays: L.svg({ pane: "ac-overlays" }),
  };
  // Several results, such as one for each layer of a site, take turns.
  const parts = (data.parts ?? [data]).map((part) => new Clusters(map, part, renderers));
  let shown = parts[0];
  const popup = new RowPopup(map, data.view);
  const ground = groundControls(map, data);
  const show = (part) => {
    popup.close();
    if (part !== shown) shown.remove();
    shown = part;
    panel.fill(part);
    part.draw();
  };
  const find = (part, row, focusAfter) => {
    part.finds.reveal(row);
    show(part);
    popup.openRow(part, row, focusAfter);
  };
  const panel = new Panel(map, data, searchBox(parts, find), partMenu(data, parts, show), ground, () => {
    popup.close();
    shown.draw();
  });
  watchPointer(
    map,
    (event) => shown.under(event),
    (spots, position) => popup.open(shown, spots, position),
  );

  panel.fill(shown);
  // A map in a hidden tab or notebook cell has no size yet.
  const start = () => (map.getSize().x ? frame(map, data.view.first) : map.once("resize", start));
  start();
  if (data.view.frame !== "polar") new Grid(data.view, { renderer: renderers.finds }).addTo(map);
  scaleBar(map, data.view);
  homeButton(map, data.view);
  map.attributionControl.setPrefix(false);
  shown.draw();
}
