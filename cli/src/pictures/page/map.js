// The map: a folder as nested tiles, sized by lines and shaded by how much the rest uses them.

import { counted, element, placed } from "./dom.js";
import { childrenOf, codeLinesOf, data, isFolder, isTest, lineage, linesOf, nameOf, pathOf, tiesOf, usesOf } from "./graph.js";
import { linkTo, options } from "./route.js";

const HEADING = 19;
const GAP = 2;
const PADDING = 2;
/** A folder smaller than this each way is one tile, and a tile smaller than a speck is not drawn. */
const OPEN_SIZE = 56;
const SPECK = 3;
/** Neighbours in this list are far apart on the colour wheel. The first is also for loose files and tests. */
export const HUES = [255, 175, 305, 55, 215, 145, 15, 280, 195, 340];
const HOVER_DELAY_MS = 120;

/** Lays out `items`, largest first, in rows that keep each as near to a square as they can. */
function squarified(items, weigh, space) {
  let { x, y, width, height } = space;
  const scale = (width * height) / items.reduce((sum, item) => sum + weigh(item), 0);
  const areas = items.map((item) => weigh(item) * scale);
  const boxes = [];
  while (boxes.length < items.length) {
    const [first, side] = [boxes.length, Math.min(width, height)];
    const worst = (last, sum) => Math.max((side * side * areas[first]) / sum ** 2, sum ** 2 / (side * side * areas[last]));
    let [last, sum] = [first, areas[first]];
    while (last + 1 < items.length && worst(last + 1, sum + areas[last + 1]) <= worst(last, sum)) sum += areas[++last];
    const [thickness, isColumn] = [sum / side, width >= height];
    for (let at = first, offset = 0; at <= last; offset += areas[at++] / thickness) {
      const length = areas[at] / thickness;
      boxes.push(isColumn
        ? { x, y: y + offset, width: thickness, height: length }
        : { x: x + offset, y, width: length, height: thickness });
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}

const inset = ({ x, y, width, height }, side, top = side) =>
  ({ x: x + side, y: y + top, width: width - 2 * side, height: height - side - top });

const groupOf = new Map(data.groups.flatMap(({ files }, group) => files.map((file) => [file, group])));
export const showsGroups = () => options().get("colour") === "groups";

class Tiling {
  tiles = new Map();
  hues = 0;
  byGroup = showsGroups();

  constructor(weigh) {
    this.weigh = weigh;
  }

  entriesOf(folder) {
    return childrenOf(folder).filter(this.weigh).sort((a, b) => this.weigh(b) - this.weigh(a));
  }

  /** With no `hue`, each entry gets its own: so do those of a folder that holds most of the code. */
  fill(folder, space, hue) {
    const entries = this.entriesOf(folder);
    squarified(entries, this.weigh, space).forEach((box, at) => {
      const entry = entries[at];
      const dominates = hue === undefined && isFolder(entry) && codeLinesOf(entry) > 0.6 * codeLinesOf(folder);
      const isColoured = isFolder(entry) && !dominates && !isTest(entry);
      const own = hue ?? HUES[isColoured ? this.hues++ % HUES.length : 0];
      this.add(entry, inset(box, GAP / 2), own, dominates ? undefined : own);
    });
  }

  add(node, box, hue, innerHue) {
    if (Math.min(box.width, box.height) < SPECK) return;
    const names = [nameOf(node)];
    // A folder that only holds another, as in src/main/java, shares its tile.
    for (let only; isFolder(node) && (only = this.entriesOf(node)).length === 1 && isFolder(only[0]); ) {
      names.push(nameOf((node = only[0])));
    }
    const isOpen = isFolder(node) && Math.min(box.width, box.height) >= OPEN_SIZE;
    const title = `${pathOf(node)}\n${counted(linesOf[node], "line")}`;
    const hasRoom = box.width > 40 && box.height > 15;
    if (this.byGroup) hue = isOpen ? undefined : HUES[groupOf.get(this.largestIn(node))];
    const spec = `a.tile.${isOpen ? "open" : "leaf"}.${isTest(node) || hue === undefined ? "grey" : ""}`;
    const attributes = { href: linkTo(node), title, ...(hasRoom ? {} : { tabindex: -1 }) };
    const tile = placed(element(spec, attributes, hasRoom && names.join("/") + (isFolder(node) ? "/" : "")), box);
    tile.style.setProperty("--hue", hue ?? HUES[0]);
    tile.style.setProperty("--heat", Math.min(Math.log1p(usesOf[node]) / Math.log(400), 1) ** 1.5);
    this.tiles.set(node, tile);
    if (isOpen) this.fill(node, inset(box, PADDING, HEADING), innerHue);
  }

  largestIn(node) {
    while (isFolder(node)) [node] = this.entriesOf(node);
    return node;
  }

  /** Lights up what `node` uses and what uses it. */
  trace(node) {
    for (const tile of this.tiles.values()) tile.classList.remove("uses", "used-by", "focus");
    if (node === undefined) return;
    const { uses, usedBy } = tiesOf(node);
    for (const [files, mark] of [[uses, "uses"], [usedBy, "used-by"]]) {
      for (const file of files.keys()) {
        const tile = this.tiles.get(lineage(file).findLast((holder) => this.tiles.has(holder)));
        if (tile?.classList.contains("leaf")) tile.classList.add(mark);
      }
    }
    for (const [other, tile] of this.tiles) if (lineage(other).includes(node)) tile.classList.add("focus");
  }
}

export function drawMap(folder, width, height) {
  const hidesTests = options().get("hide")?.includes("tests") && codeLinesOf(folder) > 0;
  const tiling = new Tiling(hidesTests ? codeLinesOf : (node) => linesOf[node]);
  tiling.fill(folder, inset({ x: 0, y: 0, width, height }, 10, 0));
  if (!tiling.tiles.size) return element("p.empty", {}, "There are no source files here.");

  const map = element("div.map", {}, [...tiling.tiles.values()]);
  const nodes = new Map([...tiling.tiles].map(([node, tile]) => [tile, node]));
  let timer;
  const point = (event) => {
    const node = event.type === "pointerleave" ? undefined : nodes.get(event.target);
    clearTimeout(timer);
    timer = setTimeout(() => {
      tiling.trace(node);
      map.classList.toggle("tracing", node !== undefined);
    }, HOVER_DELAY_MS);
  };
  for (const type of ["pointerover", "pointerleave", "focusin"]) map.addEventListener(type, point);
  return map;
}

export function mapKey() {
  const swatch = (name, text) => element("span.key", {}, element(`i.${name}`), text);
  return [
    element("span.hint", {}, "Area is lines; deeper colour is more used. Point at a tile for"),
    swatch("used-by", "what uses it"),
    swatch("uses", "what it uses"),
  ];
}
