// Brings the page in line with a tree from Python. Elements are changed in place, never
// rebuilt, so nothing flickers and the focus stays where it is.

const attributesOf = new WeakMap();

/** Returns the DOM node that now stands for `node`. */
export function patch(current, node, hooks) {
  if (typeof node === "string") {
    if (current.nodeType !== Node.TEXT_NODE) return swap(current, document.createTextNode(node));
    if (current.data !== node) current.data = node;
    return current;
  }
  const fits =
    current.localName === node.tag && attributesOf.get(current)?.class === node.attributes.class;
  const element = fits ? current : swap(current, document.createElement(node.tag));
  // Children go first, because a menu can only take the value of an option that it has.
  // A chart's are Plotly's, and those of a talk's step are another view's.
  if (!node.figure && !node.attributes["data-view"]) patchChildren(element, node.children, hooks);
  patchAttributes(element, node.attributes, hooks);
  if (node.figure) hooks.drawChart(element, node.figure);
  return element;
}

function swap(old, fresh) {
  old.replaceWith(fresh);
  return fresh;
}

function patchAttributes(element, attributes, hooks) {
  const before = attributesOf.get(element) ?? {};
  attributesOf.set(element, attributes);
  for (const name of Object.keys(before)) {
    if (!(name in attributes)) element.removeAttribute(name);
  }
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "value" && ["input", "select", "textarea"].includes(element.localName)) {
      if (element.value !== value && !hooks.isBusy(element)) element.value = value;
    } else if (before[name] !== value) {
      element.setAttribute(name, value);
    }
  }
}

function patchChildren(element, children, hooks) {
  while (element.childNodes.length > children.length) element.lastChild.remove();
  while (element.childNodes.length < children.length) element.append("");
  children.forEach((child, index) => {
    patch(element.childNodes[index], child, hooks);
  });
}
