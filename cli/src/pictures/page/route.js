// A link for every view: `#path:Scope.name?option=value`. It holds names and not numbers, so it
// still works in a page that is made again later.

import { ROOT, childrenOf, descendantsOf, fileOf, isSymbol, labelOf, nameOf, pathOf } from "./graph.js";

const overloads = (file, label) => descendantsOf(file).filter((other) => label.endsWith(nameOf(other)) && labelOf(other) === label);
const encoded = (text) => encodeURIComponent(text).replaceAll("%2F", "/");

/** The options in force, which links carry along unless they say otherwise. */
export const options = () => new URLSearchParams(location.hash.split("?")[1]);

/** `changes` sets options, and removes those that it gives as null. */
export function linkTo(node, changes = {}) {
  const kept = options();
  for (const passing of ["all", "q", "overload"]) kept.delete(passing);
  let name = encoded(pathOf(node));
  if (isSymbol(node)) {
    name += `:${encoded(labelOf(node))}`;
    const position = overloads(fileOf[node], labelOf(node)).indexOf(node);
    if (position > 0) kept.set("overload", position + 1);
  }
  for (const [option, value] of Object.entries(changes)) {
    if (value === null) kept.delete(option);
    else kept.set(option, value);
  }
  return kept.size ? `#${name}?${kept}` : `#${name}`;
}

/** The node that the address names, or undefined. */
export function addressed() {
  let path, label;
  try {
    [path, label] = location.hash.slice(1).split("?")[0].split(":").map(decodeURIComponent);
  } catch {
    return undefined;
  }
  let node = ROOT;
  for (const part of path.split("/").filter(Boolean)) {
    node = childrenOf(node).find((child) => nameOf(child) === part);
    if (node === undefined) return undefined;
  }
  if (label === undefined) return node;
  const found = overloads(node, label);
  return found[options().get("overload") - 1] ?? found[0];
}
