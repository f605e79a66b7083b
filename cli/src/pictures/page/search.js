// Finding a node by name as one types.

import { byId, element } from "./dom.js";
import { ROOT, byUses, data, isSymbol, labelOf, lineage, locationOf } from "./graph.js";
import { badge } from "./flow.js";
import { linkTo, options } from "./route.js";

const MAX_MATCHES = 12;
const squeezed = (name) => name.toLowerCase().replaceAll("_", "");
let squeezedNames;

/** One word must be in the node's own name, and each of the others there or in a scope or folder above it. */
function find(query) {
  const words = squeezed(query).split(/[\s.:/#]+/).filter(Boolean);
  if (!words.length) return [];
  squeezedNames ??= data.name.map(squeezed);
  const [whole, last] = [words.join(""), words.at(-1)];
  const found = [];
  for (let node = 0; node < ROOT; node++) {
    const name = squeezedNames[node];
    const own = words.filter((word) => name.includes(word)).length;
    const isAbove = (word) => lineage(node).some((part) => squeezedNames[part].includes(word));
    if (!own || (own < words.length && !words.every(isAbove))) continue;
    const isExact = name === whole || name === words.join(".");
    const isScoped = name === last && squeezed(labelOf(node)).endsWith(words.join("."));
    const tier = isExact || isScoped ? 0 : own === words.length || name === last ? 1 : 2;
    found.push({ node, tier: 2 * tier + (isSymbol(node) || tier ? 0 : 1) });
  }
  return found.sort((a, b) => a.tier - b.tier || byUses(a.node, b.node)).slice(0, MAX_MATCHES).map(({ node }) => node);
}

const [box, matches] = [byId("search"), byId("matches")];
let chosen = 0;

function choose(position) {
  const rows = [...matches.querySelectorAll("a")];
  chosen = (position + rows.length) % rows.length;
  rows.forEach((row, at) => row.setAttribute("aria-selected", at === chosen));
  box.setAttribute("aria-activedescendant", `match-${chosen}`);
}

function showMatches(query) {
  const rows = find(query).map((node, at) => element("a.row", { href: linkTo(node), role: "option", id: `match-${at}` },
    badge(node), element("span.name", {}, labelOf(node)), element("small", {}, locationOf(node))));
  matches.replaceChildren(...(rows.length ? rows : [element("p.dim", {}, "Nothing has that name.")]));
  matches.hidden = !query.trim();
  box.setAttribute("aria-expanded", !matches.hidden);
  choose(0);
}

/** Shows the search that the address holds, if any. */
export function restoreSearch() {
  box.value = options().get("q") ?? "";
  showMatches(box.value);
  if (box.value) box.focus();
  else box.blur();
}

function search(query) {
  const kept = options();
  if (query) kept.set("q", query);
  else kept.delete("q");
  history.replaceState(null, "", (location.hash.split("?")[0] || "#") + (kept.size ? `?${kept}` : ""));
  showMatches((box.value = query));
}

box.oninput = () => search(box.value);
box.onkeydown = (event) => {
  const actions = {
    ArrowDown: () => choose(chosen + 1),
    ArrowUp: () => choose(chosen - 1),
    Enter: () => matches.querySelectorAll("a")[chosen]?.click(),
    Escape: () => (search(""), box.blur()),
  };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
};
addEventListener("keydown", (event) => {
  if (event.target === box || !(event.key === "/" || (event.key === "k" && (event.metaKey || event.ctrlKey)))) return;
  event.preventDefault();
  box.focus();
});
addEventListener("pointerdown", (event) => {
  if (box.value && !byId("finder").contains(event.target)) search("");
});
