// What the keyboard needs beyond what the browser gives.

/** The tab that a key leads to from `tab`, or undefined. The row is a ring. */
export function tabFor(key, tab) {
  const tabs = [...tab.parentElement.children];
  const at = tabs.indexOf(tab);
  const place = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[key];
  return place === undefined ? undefined : tabs.at(place);
}

/** Runs `change`. If that removes what has the focus, the nearest part that is left takes it. */
export function keepingFocus(root, change) {
  const chain = [];
  if (root.contains(document.activeElement)) {
    for (let part = document.activeElement; part !== root; part = part.parentElement) {
      chain.push(part);
    }
  }
  change();
  const heir = chain.find((part) => part.isConnected);
  if (!heir || heir === chain[0]) return;
  heir.tabIndex = -1;
  heir.addEventListener("blur", () => heir.removeAttribute("tabindex"), { once: true });
  heir.focus({ preventScroll: true });
}
