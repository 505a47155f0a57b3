// The search box: finds a row by its id or name, by keyboard alone.

const MOST_MATCHES = 8;

const simplified = (value) =>
  String(value).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();

// Each name once for each spot. Rows without an id go by their numbers.
function searchIndex(part) {
  const { data, finds } = part;
  const columns = data.columns.filter((column) => column.searched);
  const entries = new Map();
  for (let row = 0; row < finds.next.length; row++) {
    const names = columns.map((column) => [column.name, cell(column, row)]);
    if (!columns.length) names.push(["Row", rowNumber(data, row)]);
    for (const [column, name] of names.filter(([, value]) => value != null)) {
      const key = `${finds.spotOf(row)} ${column} ${name}`;
      if (!entries.has(key)) entries.set(key, { part, row, column, name, text: simplified(name) });
    }
  }
  return [...entries.values()];
}

// Whole names first, then those that start with the words, then those that hold them.
function matches(index, words) {
  const ranks = [[], [], []];
  for (const entry of index) {
    const at = entry.text.indexOf(words);
    if (at >= 0) ranks[entry.text === words ? 0 : at ? 2 : 1].push(entry);
  }
  return ranks.flat();
}

function searchBox(parts, find) {
  const input = element("input", { type: "search", placeholder: "Find an id or name" });
  const list = element("div", { id: `ac-matches-${L.stamp(input)}`, role: "listbox" });
  const status = element("p", { className: "ac-note", role: "status" });
  Object.assign(input, { ariaLabel: "Search by id or name", ariaAutoComplete: "list" });
  input.setAttribute("aria-controls", list.id);
  let [index, found, chosen] = [null, [], 0];

  const choose = (position) => {
    chosen = (position + found.length) % found.length;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === chosen));
    input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
  };
  const close = () => {
    found = [];
    list.replaceChildren();
    status.textContent = "";
  };
  const open = ({ part, row }) => {
    close();
    find(part, row, input);
  };
  const option = (entry, at) =>
    element(
      "div",
      { id: `${list.id}-${at}`, role: "option", onclick: () => open(entry) },
      element("span", { className: "ac-name" }, String(entry.name)),
      element("span", { className: "ac-size" }, entry.column),
    );
  const search = () => {
    const words = simplified(input.value);
    if (!words) return close();
    const all = matches((index ??= parts.flatMap(searchIndex)), words);
    found = all.slice(0, MOST_MATCHES);
    list.replaceChildren(...found.map(option));
    const more = all.length - found.length;
    status.textContent = more ? `and ${grouped(more)} more` : all.length ? "" : "No row on the map matches.";
    choose(0);
  };
  input.oninput = search;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (!found.length) search();
    else if (step) choose(chosen + step);
    if (!step && found.length) open(found[chosen]);
  };
  return element("div", { className: "ac-search", role: "search" }, input, list, status);
}
