// Shows whatever the address names.

import { byId, element } from "./dom.js";
import { ROOT, data, isFolder, labelOf, lineage, nameOf } from "./graph.js";
import { RELATIONS, drawFlow } from "./flow.js";
import { drawMap, mapKey, showsGroups } from "./map.js";
import { drawPanel } from "./panel.js";
import { addressed, linkTo, options } from "./route.js";
import { restoreSearch } from "./search.js";

const toggle = (name, label, isOn, href) =>
  element(`a.toggle.${name}`, { href, role: "switch", "aria-checked": isOn }, element("i"), label);

/** For something that is shown until it is switched off. */
function filter(node, name, label = name) {
  const hidden = new Set(options().get("hide")?.split(" "));
  const isOn = !hidden.delete(name);
  if (isOn) hidden.add(name);
  return toggle(name, label, isOn, linkTo(node, { hide: [...hidden].join(" ") || null }));
}

function toolsFor(node) {
  if (isFolder(node)) {
    const href = linkTo(node, { colour: showsGroups() ? null : "groups" });
    return [filter(node, "tests"), toggle("groups", "colour by group", showsGroups(), href), ...mapKey()];
  }
  const relations = [...new Set(Object.values(RELATIONS))].map((name) => filter(node, name));
  const hint = element("span.hint", {}, "A dashed line is a likely match, not a certain one.");
  return [...relations, filter(node, "tests"), filter(node, "second", "second step"), hint];
}

function drawStage() {
  const [node, stage] = [addressed(), byId("stage")];
  stage.replaceChildren();
  const draw = node === undefined
    ? () => element("p.empty", {}, "This graph has nothing of that name. ", element("a", { href: "#" }, "Go to the map."))
    : isFolder(node) ? drawMap : drawFlow;
  stage.append(draw(node, stage.clientWidth, stage.clientHeight));
}

function show() {
  const node = addressed() ?? ROOT;
  document.title = node === ROOT ? data.project : `${labelOf(node)} · ${data.project}`;
  byId("crumbs").replaceChildren(...[ROOT, ...lineage(node)].map((part) => element("a", { href: linkTo(part) }, nameOf(part))));
  byId("tools").replaceChildren(...toolsFor(node));
  byId("panel").replaceChildren(drawPanel(node));
  byId("panel").scrollTop = 0;
  drawStage();
  restoreSearch();
}

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
addEventListener("hashchange", show);
addEventListener("resize", drawStage);
show();
