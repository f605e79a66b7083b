// The graph in the page, and what is derived from it once. A node is its position in the columns.

import { byId } from "./dom.js";

export const data = JSON.parse(byId("data").textContent);

/** The project's own folder, which the columns lack. */
export const ROOT = data.kind.length;
export const kindOf = (node) => (node === ROOT ? "Folder" : data.node_kinds[data.kind[node]]);
export const isFolder = (node) => kindOf(node) === "Folder";
export const isFile = (node) => kindOf(node) === "File";
export const isSymbol = (node) => !isFolder(node) && !isFile(node);
export const nameOf = (node) => (node === ROOT ? data.project : data.name[node]);
export const parentOf = (node) => (data.parent[node] < 0 ? ROOT : data.parent[node]);

/** From below the root down to the node itself. */
export function lineage(node) {
  const nodes = [];
  for (; node !== ROOT; node = parentOf(node)) nodes.push(node);
  return nodes.reverse();
}

const joined = (node, keep, separator) => lineage(node).filter(keep).map(nameOf).join(separator);
export const pathOf = (node) => joined(node, (part) => !isSymbol(part), "/");
/** "User.save" for a symbol, and the last part of the path for a file or folder. */
export const labelOf = (node) => (isSymbol(node) ? joined(node, isSymbol, ".") : nameOf(node));
export const locationOf = (node) => (isSymbol(node) ? `${pathOf(node)}:${data.line[node]}` : pathOf(node));

/** Groups the numbers below `count` by a key, and returns the way to look up a key's group. */
function grouped(count, keyOf) {
  const starts = new Uint32Array(ROOT + 2);
  for (let item = 0; item < count; item++) starts[keyOf(item) + 1]++;
  for (let key = 0; key <= ROOT; key++) starts[key + 1] += starts[key];
  const [next, items] = [starts.slice(), new Uint32Array(count)];
  for (let item = 0; item < count; item++) items[next[keyOf(item)]++] = item;
  return (key) => Array.from(items.subarray(starts[key], starts[key + 1]));
}

export const childrenOf = grouped(ROOT, parentOf);

export const edgeCount = data.target.length;
export const edgeKindOf = (edge) => data.edge_kinds[data.edge_kind[edge]];
export const sourceOf = new Uint32Array(edgeCount);
for (let node = 0, edge = 0; node < ROOT; node++) sourceOf.fill(node, edge, (edge += data.degree[node]));

// Control passes from a declaration to its overrides, so that edge is followed backwards: an
// override's callers are then found on the callers' side, behind the declaration.
const isBackwards = (edge) => edgeKindOf(edge) === "OVERRIDES";
export const tailOf = (edge) => (isBackwards(edge) ? data.target[edge] : sourceOf[edge]);
export const headOf = (edge) => (isBackwards(edge) ? sourceOf[edge] : data.target[edge]);
export const edgesInto = grouped(edgeCount, headOf);
export const edgesOutOf = grouped(edgeCount, tailOf);

/** Each node's file; a folder is its own. */
export const fileOf = new Uint32Array(ROOT);
/** The lines of a file, or of all that are in a folder; and those of them that are tests. */
export const linesOf = new Float64Array(ROOT + 1);
const testLines = new Float64Array(ROOT + 1);
for (let node = 0; node < ROOT; node++) {
  fileOf[node] = isSymbol(node) ? fileOf[parentOf(node)] : node;
  if (!isFile(node)) continue;
  const lines = Math.max(data.end_line[node], 1);
  for (const holder of [ROOT, ...lineage(node)]) {
    linesOf[holder] += lines;
    testLines[holder] += data.is_test[node] * lines;
  }
}
export const codeLinesOf = (node) => linesOf[node] - testLines[node];
export const isTest = (node) => (isFolder(node) ? codeLinesOf(node) < linesOf[node] / 10 : data.is_test[node] === 1);

/** For a symbol, its uses by production code; for a file, the uses of all in it from other files. */
export const usesOf = new Uint32Array(ROOT + 1);
for (let edge = 0; edge < edgeCount; edge++) {
  const [source, target] = [sourceOf[edge], data.target[edge]];
  if (data.is_test[source]) continue;
  if (target !== fileOf[target]) usesOf[target]++;
  if (fileOf[source] !== fileOf[target]) usesOf[fileOf[target]]++;
}
// A folder is as much used as its most used file.
for (let node = 0; node < ROOT; node++) {
  if (isFile(node)) for (const holder of lineage(node)) usesOf[holder] = Math.max(usesOf[holder], usesOf[node]);
}

/** Everything below a node. */
export function descendantsOf(node) {
  const nodes = childrenOf(node);
  for (const found of nodes) for (const child of childrenOf(found)) nodes.push(child);
  return nodes;
}

/** The files outside a file or folder that it uses and that use it, each with a count of edges. */
export function tiesOf(holder) {
  const inside = [holder, ...descendantsOf(holder)];
  const isInside = new Set(inside.filter(isFile));
  const [uses, usedBy] = [new Map(), new Map()];
  for (let edge = 0; edge < edgeCount; edge++) {
    const [from, to] = [fileOf[sourceOf[edge]], fileOf[data.target[edge]]];
    const leaves = isInside.has(from);
    if (leaves === isInside.has(to)) continue;
    const [counts, other] = leaves ? [uses, to] : [usedBy, from];
    counts.set(other, (counts.get(other) ?? 0) + 1);
  }
  return { uses, usedBy };
}

export const byUses = (a, b) => isTest(a) - isTest(b) || usesOf[b] - usesOf[a] || a - b;
