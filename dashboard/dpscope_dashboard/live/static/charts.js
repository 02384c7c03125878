// Draws Plotly figures in the theme's colours. Charts are the slow part of a frame, so they are
// redrawn once an animation frame at most, each with its latest figure.

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };

// Streamlit has a Plotly of its own, which it keeps out of `window`.
const plotly = new Promise((resolve, reject) => {
  const script = document.createElement("script");
  script.src = new URL("../plotly/plotly.min.js", import.meta.url);
  script.onload = () => resolve(window.Plotly);
  script.onerror = reject;
  document.head.append(script);
});

export class Charts {
  #root;
  /** For each chart, its figure as JSON. Plotly alters what it is given, so it gets a copy. */
  #figures = new Map();
  #stale = new Set();
  #scheduled = false;
  #template = "";
  #resizes = new ResizeObserver((entries) => {
    for (const { target } of entries) this.#invalidate(target);
  });

  constructor(root) {
    this.#root = root;
  }

  draw(element, figure) {
    const json = JSON.stringify(figure);
    if (this.#figures.get(element) === json) return;
    if (!this.#figures.has(element)) this.#resizes.observe(element);
    this.#figures.set(element, json);
    this.#invalidate(element);
  }

  retheme() {
    const template = JSON.stringify(themeOf(this.#root));
    if (template === this.#template) return;
    this.#template = template;
    for (const element of this.#figures.keys()) this.#invalidate(element);
  }

  close() {
    for (const element of this.#figures.keys()) this.#forget(element);
  }

  #forget(element) {
    this.#figures.delete(element);
    this.#stale.delete(element);
    this.#resizes.unobserve(element);
    plotly.then((Plotly) => Plotly.purge(element));
  }

  async #invalidate(element) {
    this.#stale.add(element);
    if (this.#scheduled) return;
    this.#scheduled = true;
    const Plotly = await plotly;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      for (const chart of this.#stale) {
        if (chart.isConnected) this.#redraw(Plotly, chart);
        else this.#forget(chart);
      }
      this.#stale.clear();
    });
  }

  #redraw(Plotly, chart) {
    const { data, layout } = JSON.parse(this.#figures.get(chart));
    const size = { width: chart.clientWidth, height: chart.clientHeight };
    Plotly.react(chart, data, { ...layout, ...size, template: JSON.parse(this.#template) }, CONFIG);
  }
}

function themeOf(element) {
  const style = getComputedStyle(element);
  const token = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const font = { family: token("font"), color: token("text-color"), size: 13 };
  const axis = {
    gridcolor: token("border-color"),
    zerolinecolor: token("border-color"),
    title: { font: { size: 13 } },
  };
  return {
    layout: {
      font,
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      xaxis: axis,
      yaxis: axis,
      legend: { bgcolor: token("secondary-background-color") },
      hoverlabel: { font, bgcolor: token("secondary-background-color") },
    },
  };
}
