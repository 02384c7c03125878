// Puts the live component on Streamlit's page.

import { tab } from "./tab.js";
import { Talks } from "./talks.js";
import { LiveView } from "./view.js";

const mounted = new WeakMap();

/** Streamlit calls this again whenever the theme changes. Returns the clean-up. */
export function show({ parentElement: parent, data }) {
  if (!mounted.has(parent)) {
    const view = new LiveView(parent, data.page, tab);
    mounted.set(parent, [view, new Talks(view)]);
  }
  const parts = mounted.get(parent);
  for (const part of parts) part.retheme();
  return () => {
    mounted.delete(parent);
    for (const part of parts) part.close();
  };
}
