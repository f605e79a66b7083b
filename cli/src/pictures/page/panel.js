// The side panel: the facts about a folder, file or symbol, and lists that lead on from it.

import { counted, element, number } from "./dom.js";
import { ROOT, byUses, childrenOf, data, descendantsOf, isFile, isFolder, isSymbol, isTest, kindOf } from "./graph.js";
import { labelOf, lineage, linesOf, locationOf, nameOf, pathOf, tiesOf, usesOf } from "./graph.js";
import { badge } from "./flow.js";
import { HUES, showsGroups } from "./map.js";
import { linkTo } from "./route.js";

const SHORT_LIST = 8;
const LONG_LIST = 300;

function list(title, nodes, limit, labelFor, countFor) {
  if (!nodes.length) return null;
  const row = (node) => element("a.row", { href: linkTo(node), title: locationOf(node) },
    badge(node), element("span.name", {}, labelFor(node)), element("small", {}, countFor(node) ? number(countFor(node)) : ""));
  const rest = limit === LONG_LIST && nodes.length > limit && element("p.dim", {}, `and ${number(nodes.length - limit)} more`);
  return element("section", {}, element("h2", {}, title), nodes.slice(0, limit).map(row), rest);
}

/** Files counted under the highest folders that do not also hold `holder`. */
function tieList(title, holder, counts) {
  const shared = new Set(lineage(holder));
  const totals = new Map();
  for (const [file, count] of counts) {
    const top = lineage(file).find((node) => !shared.has(node));
    totals.set(top, (totals.get(top) ?? 0) + count);
  }
  const nodes = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
  return list(title, nodes, SHORT_LIST - 2, pathOf, (node) => totals.get(node));
}

function groupList() {
  const rows = data.groups.map(({ name, files }, group) => {
    const swatch = element("span.badge.group");
    swatch.style.setProperty("--hue", HUES[group]);
    return element("a.row", { href: linkTo(files[0]), title: name }, swatch, element("span.name", {}, name), element("small", {}, number(files.length)));
  });
  return element("section", {}, element("h2", {}, "Files that work together"), rows);
}

function aboutFolder(folder) {
  const inside = descendantsOf(folder);
  const [files, symbols] = [inside.filter(isFile), inside.filter(isSymbol)];
  const figure = (count, noun) => element("div", {}, element("b", {}, number(count)), noun + (count === 1 ? "" : "s"));
  const languages = [...Map.groupBy(files, (file) => data.lang[file])].sort((a, b) => b[1].length - a[1].length);
  const used = symbols.filter((node) => usesOf[node] && kindOf(node) !== "Constant" && !data.is_constructor[node]).sort(byUses);
  const ties = tiesOf(folder);
  const uses = (node) => usesOf[node];
  return [
    element("div.figures", {}, figure(files.length, "file"), figure(symbols.length, "symbol"), figure(linesOf[folder], "line")),
    element("p.dim", {}, languages.map(([language, its]) => `${language} ${number(its.length)}`).join(" · ")),
    folder === ROOT && data.skipped > 0 && element("p.dim", {}, `${counted(data.skipped, "source file")} skipped; "kenning stats" says why.`),
    showsGroups() && groupList(),
    list("Most used symbols", used, SHORT_LIST + 2, labelOf, uses),
    list("Most used files", files.filter(uses).sort(byUses), SHORT_LIST - 2, pathOf, uses),
    tieList("Uses", folder, ties.uses),
    tieList("Used by", folder, ties.usedBy),
    list("Entry points", inside.filter((node) => data.is_entry[node] && !isTest(node)), SHORT_LIST - 2, locationOf, () => 0),
  ];
}

function aboutDefinition(node) {
  const where = element("button.location", { type: "button", title: "Copy" }, locationOf(node));
  where.onclick = async () => {
    await navigator.clipboard?.writeText(locationOf(node));
    where.classList.add("copied");
  };
  const members = childrenOf(node);
  const parent = lineage(node).at(-2);
  const beside = members.length || isFile(node) ? [] : childrenOf(parent).filter((other) => other !== node);
  const uses = (other) => usesOf[other];
  return [
    where,
    data.signature[node] && element("pre", {}, data.signature[node]),
    data.doc[node] && element("p.doc", {}, data.doc[node]),
    data.possible[node] > 0 && element("p.dim", {}, `${counted(data.possible[node], "use")} of this name could not be resolved, and might mean it.`),
    list(isFile(node) ? "Defines" : "Members", members, LONG_LIST, nameOf, uses),
    beside.length > 0 && list(`Also in ${nameOf(parent)}`, beside, LONG_LIST, nameOf, uses),
  ];
}

export function drawPanel(node) {
  const length = isFolder(node) ? "" : counted(data.end_line[node] - data.line[node] + 1, "line");
  const what = [node === ROOT ? "Project" : kindOf(node), isTest(node) && "test", length].filter(Boolean).join(" · ");
  return element("div", {}, element("p.what", {}, what), element("h1", {}, labelOf(node)),
    isFolder(node) ? aboutFolder(node) : aboutDefinition(node));
}
