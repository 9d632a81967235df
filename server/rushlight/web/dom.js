// Builds and updates nodes. A string only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

/** A function among `attributes` is a listener. Children that are null, false or empty are left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  // Children first: under dir="auto", each one that is added would have the rest read again.
  for (const child of children.flat()) if (child) node.append(child);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

/** Keeps the children that would not change, and with them the focus and the selection. */
export function setChildren(parent, nodes) {
  nodes.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(node);
    else if (!present.isEqualNode(node)) present.replaceWith(node);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

/** Hides the node if there is nothing to say. Unchanged text stays, or a screen reader would repeat it. */
export function say(node, text = "") {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

export function setOptions(select, options, value) {
  setChildren(
    select,
    options.map(([id, label]) => el("option", { value: id }, label)),
  );
  if (select.value !== value) select.value = value;
}

/** The terms and descriptions of a <dl>, for the pairs that have a description. */
export const definitions = (pairs) =>
  pairs.filter(([, value]) => value).flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]);

export const isWebAddress = (address) => /^https?:\/\//i.test(address ?? "");

/** A link that opens in another tab; for any address but a web one, just its label. */
export function link(address, ...label) {
  if (!isWebAddress(address)) return el("span", {}, ...label);
  return el("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, ...label);
}
