// Draws Plotly figures in the theme's colours. Redraws are the slow part of a frame. So a drag
// gets sketches where it can, and redraws take turns, one to an animation frame.

import { onDrawnAxes, withHeadroom } from "./axes.js";
import { captionOf, linesOf } from "./caption.js";
import { withNames } from "./labels.js";
import { csvOf, save } from "./saving.js";
import { frameOf, sketch } from "./sketch.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
/** How long a sketch stands before Plotly replaces it. */
const REST_MS = 400;
const CAPTION_LINE = 15;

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
  #onClick;
  /** For each chart, its figure as JSON. Plotly alters what it is given, so it gets a copy. */
  #figures = new Map();
  #stale = new Set();
  /** For each chart: what Plotly last drew, any layout for a drag, and the timer that ends one. */
  #drawn = new WeakMap();
  #dragged = new WeakMap();
  #rests = new WeakMap();
  #drawing = false;
  #template = "";
  #resizes = new ResizeObserver((entries) => {
    for (const { target } of entries) this.#invalidate(target);
  });

  constructor(root, onClick) {
    this.#root = root;
    this.#onClick = onClick;
  }

  get isDrawn() {
    const fits = (chart) => chart.querySelector("svg")?.clientHeight === chart.clientHeight;
    return !this.#drawing && [...this.#figures.keys()].every((c) => !c.isConnected || fits(c));
  }

  draw(element, figure, dragging) {
    const json = JSON.stringify(figure);
    if (this.#figures.get(element) === json) return;
    if (!this.#figures.has(element)) this.#resizes.observe(element);
    this.#figures.set(element, json);
    clearTimeout(this.#rests.get(element));
    if (!dragging) {
      this.#dragged.delete(element);
      this.#invalidate(element);
      return;
    }
    const drawn = this.#drawn.get(element);
    const held = { ...figure, layout: onDrawnAxes(figure.layout, drawn?.layout) };
    if (drawn?.frame !== frameOf(held) || !sketch(element, held)) {
      this.#dragged.set(element, JSON.stringify(withHeadroom(held.layout, drawn?.layout)));
      this.#invalidate(element);
    }
    const rest = () => {
      this.#dragged.delete(element);
      this.#invalidate(element);
    };
    this.#rests.set(element, setTimeout(rest, REST_MS));
  }

  /** As "png", "svg" or "csv". A picture gets the card's title and colour, and a caption. */
  async save(element, form, title) {
    const figure = JSON.parse(this.#figures.get(element));
    const name = `${title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)}.${form}`;
    if (form === "csv") {
      save(name, `data:text/csv;charset=utf-8,${encodeURIComponent(csvOf(figure))}`);
      return;
    }
    const template = JSON.parse(this.#template);
    template.layout.font.family = "sans-serif"; // An image cannot reach the page's own font.
    const { margin, annotations = [] } = figure.layout;
    const lines = linesOf(element.dataset.ownCaption ?? captionOf(this.#root));
    const room = CAPTION_LINE * (lines.length + 1);
    const caption = {
      text: lines.join("<br>"),
      ...{ xref: "paper", x: 0, xanchor: "left", xshift: 8 - margin.l, align: "left" },
      ...{ yref: "paper", y: 0, yanchor: "top", yshift: -margin.b - 6 },
      font: { size: 11 },
      showarrow: false,
    };
    Object.assign(figure.layout, {
      template,
      title: { text: linesOf(title).join(" "), font: { size: 15 }, y: 0.97 },
      margin: { ...margin, t: 64, b: margin.b + room },
      annotations: [...annotations, caption],
      paper_bgcolor: template.layout.legend.bgcolor,
    });
    const size = { width: Math.max(element.clientWidth, 720), height: 460 + room };
    const scale = form === "png" ? 2 : 1;
    save(
      name,
      await (await plotly).toImage(withNames(figure, size), { format: form, scale, ...size }),
    );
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
    clearTimeout(this.#rests.get(element));
    this.#resizes.unobserve(element);
    plotly.then((Plotly) => Plotly.purge(element));
  }

  async #invalidate(element) {
    this.#stale.add(element);
    if (this.#drawing) return;
    this.#drawing = true;
    try {
      const Plotly = await plotly;
      // A set's iterator also visits what is added while it runs.
      for (const chart of this.#stale) {
        await new Promise(requestAnimationFrame);
        if (!this.#stale.delete(chart)) continue;
        if (chart.isConnected) this.#redraw(Plotly, chart);
        else this.#forget(chart);
      }
    } finally {
      this.#drawing = false;
    }
  }

  #redraw(Plotly, chart) {
    const { data, layout: proper } = JSON.parse(this.#figures.get(chart));
    const layout = this.#dragged.has(chart) ? JSON.parse(this.#dragged.get(chart)) : proper;
    this.#drawn.set(chart, { frame: frameOf({ data, layout }), layout: structuredClone(layout) });
    for (const [place, trace] of data.entries()) trace.uid = String(place);
    const isNew = !chart.hasChildNodes();
    const size = { width: chart.clientWidth, height: chart.clientHeight };
    const [named, template] = [withNames({ data, layout }, size), JSON.parse(this.#template)];
    Plotly.react(chart, named.data, { ...named.layout, ...size, template }, CONFIG);
    if (isNew) chart.on("plotly_click", ({ points }) => this.#onClick(points[0].customdata));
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
    data: { contour: [{ line: { color: font.color, width: 1 } }] },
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
