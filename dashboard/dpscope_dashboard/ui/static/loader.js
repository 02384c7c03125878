// Streamlit takes a component as one inline module, which cannot import by a relative path.
export default function load(component) {
  const live = import(new URL("dpscope/static/live.js", window.location.href).href);
  const shown = live.then((module) => module.show(component));
  return () => shown.then((close) => close());
}
