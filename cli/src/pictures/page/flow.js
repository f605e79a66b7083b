// A symbol or file between what uses it, on the left, and what it uses, on the right.

import { element, number, placed } from "./dom.js";
import { byUses, data, edgeKindOf, edgesInto, edgesOutOf, fileOf, headOf, isFile, isSymbol, isTest } from "./graph.js";
import { kindOf, labelOf, locationOf, nameOf, parentOf, pathOf, sourceOf, tailOf } from "./graph.js";
import { linkTo, options } from "./route.js";

const ROW = 50;
const CARD = 42;
const MARGIN = 30;
const TOP = 34;
const MAX_ROWS = 500;
/** The width below which there is no room for a second step on each side. */
const TWO_STEPS_WIDTH = 960;

/** The kinds of edge, as the viewer groups them. */
export const RELATIONS = { CALLS: "calls", EXTENDS: "inheritance", OVERRIDES: "inheritance", REFERENCES: "references", IMPORTS: "imports" };
const PRECEDENCE = ["OVERRIDES", "CALLS", "EXTENDS", "IMPORTS", "REFERENCES"];
const rank = (edge) => PRECEDENCE.indexOf(edgeKindOf(edge));

const SIDES = [
  { sign: -1, title: "Used by", edgesOf: edgesInto, farEnd: tailOf },
  { sign: 1, title: "Uses", edgesOf: edgesOutOf, farEnd: headOf },
];

/** A node's neighbours on one side, each once with its most telling edge, the most useful first. */
function neighbours(node, side, hidden) {
  const best = new Map();
  for (const edge of side.edgesOf(node)) {
    const other = side.farEnd(edge);
    if (hidden.includes(RELATIONS[edgeKindOf(edge)]) || (hidden.includes("tests") && isTest(other))) continue;
    if (!best.has(other) || rank(edge) < rank(best.get(other))) best.set(other, edge);
  }
  const found = [...best].map(([other, edge]) => ({ node: other, edge }));
  return found.sort((a, b) => isTest(a.node) - isTest(b.node) || rank(a.edge) - rank(b.edge) || byUses(a.node, b.node));
}

export function badge(node) {
  const kind = kindOf(node);
  const letter = { Folder: "/", File: "≡", Function: "ƒ", Constant: "K" }[kind] ?? kind[0];
  return element(`span.badge.${kind.toLowerCase()}`, { title: kind }, letter);
}

function card(node, edge, spec) {
  const how = edge === undefined ? "" : `\n${edgeKindOf(edge).toLowerCase()} at ${pathOf(sourceOf[edge])}:${data.site[edge]}`;
  const parent = parentOf(node);
  const owner = isFile(node) ? pathOf(parent) : isSymbol(parent) ? labelOf(parent) : nameOf(fileOf[node]);
  const roles = { OVERRIDES: ["overridden", "override"], EXTENDS: ["subtype", "supertype"] }[edgeKindOf(edge)];
  const role = roles ? `${roles[node === tailOf(edge) ? 0 : 1]} · ` : "";
  const attributes = { href: linkTo(node), title: `${labelOf(node)}\n${locationOf(node)}${how}` };
  const text = element("span.text", {}, element("b", {}, nameOf(node)), element("small", {}, role + owner));
  return element(`a.card.${spec}.${isTest(node) ? "test" : ""}`, attributes, badge(node), text);
}

/** Gives each branch one row, and shares the rest among those with more to show behind them. */
function shareRows(branches, rows) {
  let spare = rows - branches.length;
  for (const branch of branches) branch.rows = 1;
  for (let wanting; spare > 0 && (wanting = branches.filter((it) => it.behind.length > it.rows)).length; ) {
    for (const branch of wanting.slice(0, spare)) [branch.rows, spare] = [branch.rows + 1, spare - 1];
  }
}

class Flow {
  cards = [];
  wires = [];
  hidden = options().get("hide") ?? "";

  constructor(subject, width, height) {
    this.subject = subject;
    this.steps = width >= TWO_STEPS_WIDTH && !options().has("all") && !this.hidden.includes("second") ? 2 : 1;
    this.rows = Math.max(Math.floor((height - TOP - 8) / ROW), 3);
    this.middle = TOP + (this.rows * ROW) / 2;
    const columns = 2 * this.steps + 1;
    const gap = Math.min(width * (this.steps === 2 ? 0.042 : 0.09), 130);
    this.width = Math.min((width - 2 * MARGIN - (columns - 1) * gap) / columns, 300);
    this.left = (column) => (width - this.width) / 2 + column * (this.width + gap);
    this.bottom = height;
    this.centre = this.put(card(subject, undefined, "subject"), 0, this.middle, CARD + 14);
    for (const side of SIDES) this.drawSide(side);
  }

  put(made, column, middle, height = CARD) {
    this.cards.push(placed(made, { x: this.left(column), y: middle - height / 2, width: this.width, height }));
    this.bottom = Math.max(this.bottom, middle + height / 2 + 4);
    return { made, column, middle };
  }

  drawSide(side) {
    const all = neighbours(this.subject, side, this.hidden);
    const room = options().has("all") ? MAX_ROWS : this.rows;
    const branches = all.slice(0, all.length > room ? room - 1 : room);
    const rest = all.length - branches.length;
    for (const branch of branches) branch.behind = neighbours(branch.node, side, this.hidden);
    shareRows(branches, this.steps === 2 && !rest ? this.rows : 0);

    const rows = branches.reduce((sum, branch) => sum + branch.rows, rest ? 1 : 0);
    let top = Math.max(this.middle - (rows * ROW) / 2, TOP);
    this.put(element("h2", {}, side.title, element("span", {}, number(all.length))), side.sign, top - (rows ? 14 : 0), 20);
    for (const branch of branches) {
      this.drawBranch(branch, side, top);
      top += branch.rows * ROW;
    }
    if (rest) {
      const link = options().has("all") ? {} : { href: linkTo(this.subject, { all: 1 }) };
      this.put(element("a.card.more", link, `and ${number(rest)} more`), side.sign, top + ROW / 2, 30);
    }
  }

  drawBranch(branch, side, top) {
    const near = this.put(card(branch.node, branch.edge, "near"), side.sign, top + (branch.rows * ROW) / 2);
    const wire = this.wire(near, this.centre, branch.edge);
    const shown = branch.behind.slice(0, this.steps === 2 ? branch.rows : 0);
    const lit = [[near.made, [wire]]];
    shown.forEach(({ node, edge }, at) => {
      const far = this.put(card(node, edge, "far"), 2 * side.sign, top + (at + 0.5) * ROW);
      this.countOn(far, neighbours(node, side, this.hidden).length, side);
      lit.push([far.made, [wire, this.wire(far, near, edge)]]);
    });
    this.countOn(near, branch.behind.length - shown.length, side);
    for (const [made, wires] of lit) {
      made.onpointerenter = () => wires.forEach((it) => it.classList.add("lit"));
      made.onpointerleave = () => wires.forEach((it) => it.classList.remove("lit"));
    }
  }

  /** Says on a card's outer edge how many of its own neighbours are out of sight. */
  countOn({ made }, count, side) {
    if (count) made.append(element(`span.count.${side.sign < 0 ? "left" : "right"}`, {}, `+${number(count)}`));
  }

  wire(one, other, edge) {
    const [from, to] = one.column < other.column ? [one, other] : [other, one];
    const [x1, x2] = [this.left(from.column) + this.width, this.left(to.column) - 2];
    const bend = (x1 + x2 - 6) / 2;
    const d = `M${x1} ${from.middle}C${bend} ${from.middle} ${bend} ${to.middle} ${x2 - 6} ${to.middle}H${x2}m-4 -3.5l4 3.5l-4 3.5`;
    const wire = element(`path.${RELATIONS[edgeKindOf(edge)]}.${data.is_doubtful[edge] ? "doubtful" : ""}`, { d });
    this.wires.push(wire);
    return wire;
  }
}

export function drawFlow(subject, width, height) {
  const flow = new Flow(subject, width, height);
  return element("div.flow", {}, element("svg", { width, height: flow.bottom, "aria-hidden": true }, flow.wires), flow.cards);
}
