// Builds and updates nodes. A string only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

/** A function among `attributes` is a listener. Children that are null, false or empty are left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  // Children first: under dir="auto", each one that is added would have the rest read again.
  for (const child of children.flat(2)) if (child) node.append(child);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

/** Keeps the children that would not change, and with them the selection. A `data-id` tells one that moved. */
export function setChildren(parent, nodes) {
  const present = [...parent.childNodes];
  const keyed = new Map(present.map((node, index) => [node.dataset?.id ?? index, node]));
  const wanted = nodes.map((node, index) => {
    const twin = keyed.get(node.dataset?.id ?? index);
    return node.parentNode !== parent && twin?.isEqualNode(node) ? twin : node;
  });
  const [refocus, kept] = [focusIn(present), new Set(wanted)];
  for (const node of present) if (!kept.has(node)) node.remove();
  wanted.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
  refocus(wanted);
}

/** Gives a function that puts lost focus on the same control, or else on the row that took its place. */
function focusIn(rows) {
  const focused = document.activeElement;
  const at = rows.findIndex((row) => row.contains(focused));
  const controls = (row) =>
    [row, ...(row.querySelectorAll?.("*") ?? [])].filter((each) => each.tabIndex >= 0);
  const position = at < 0 ? 0 : controls(rows[at]).indexOf(focused);
  return (now) => {
    if (at < 0 || document.activeElement === focused || !now.length) return;
    const same = now.find((row) => row.dataset?.id === rows[at].dataset.id);
    (same ? controls(same)[position] : controls(now[at] ?? now.at(-1))[0])?.focus({ preventScroll: true });
  };
}

export const onClick = (id, listener) => byId(id).addEventListener("click", listener);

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
