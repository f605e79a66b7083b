// Making elements. Text only ever goes in as text, so no name from a repository is read as markup.

export const byId = (id) => document.getElementById(id);

/** `spec` is a tag and its classes, as in "a.card.test". */
export function element(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

export function placed(made, { x, y, width, height }) {
  Object.assign(made.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return made;
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
