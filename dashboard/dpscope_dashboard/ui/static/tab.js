// The tab's own settings, and how the address bar and the browser's history follow them.
// Streamlit never holds the settings, so neither its reruns nor a restart can lose them.

import {
  closeDrawer,
  latestLink,
  linkInAddress,
  PAGE_LINKS,
  pointPageLinks,
  pushAddress,
  showLink,
} from "./address.js";
import { Exchange } from "./exchange.js";

/** The address that Back or Forward led to, until a page can tell Python of it. */
let returnedTo = latestLink() === linkInAddress() ? null : linkInAddress();

class Tab extends Exchange {
  attach(view) {
    if (returnedTo === null) showLink(this.channel.link);
    super.attach(view);
  }

  refresh() {
    const change = returnedTo === null ? null : { kind: "history", name: "", value: returnedTo };
    returnedTo = null;
    this.channel.send(this.view.name, change);
  }

  receive(frame, request) {
    if (frame.new_place) {
      showLink(request.link);
      pushAddress(`?${frame.link}`);
    }
    super.receive(frame, request);
  }

  settle() {
    if (this.isSettled) showLink(this.channel.link);
    super.settle();
  }
}

export const tab = new Tab(latestLink());

/** Moves to another page as Forward would, so that the run stays what it is. */
export function goTo(address) {
  pushAddress(address);
  window.dispatchEvent(new PopStateEvent("popstate"));
}

/** Opens a page link in a new tab, with every change so far. */
export function openInNewTab(anchor, event) {
  event.stopPropagation(); // Streamlit would change this tab's page instead.
  if (tab.channel.idle) return;
  event.preventDefault();
  tab.whenSettled(() => window.open(anchor.href, "_blank", "noopener"));
}

export function asksForNewTab(event) {
  return event.button === 1 || event.ctrlKey || event.metaKey || event.shiftKey;
}

window.addEventListener("popstate", () => {
  returnedTo = linkInAddress();
  tab.view?.commitTyping();
  if (tab.view) tab.refresh();
});

for (const type of ["click", "auxclick"]) {
  const listener = (event) => {
    const anchor = event.target.closest?.(PAGE_LINKS);
    if (anchor && asksForNewTab(event)) openInNewTab(anchor, event);
  };
  document.addEventListener(type, listener, { capture: true });
}

document.addEventListener("click", (event) => {
  if (event.target.closest?.('[data-testid="stSidebarNavLink"]')) closeDrawer();
});

// Streamlit makes the links of its menus and its drawer only when they open.
for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, (event) => {
    if (event.target.closest?.(PAGE_LINKS)) pointPageLinks(tab.channel.link);
  });
}
