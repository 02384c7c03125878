// A talk as one HTML file. Each step is drawn out of sight and copied as it stands, with its charts
// as SVG. The file has no script and asks no server for anything, and all text stays text.

import { captionOf } from "./caption.js";
import { Exchange } from "./exchange.js";
import { save } from "./saving.js";
import { LiveView } from "./view.js";

const LOOK_MS = 50;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/** Controls, and links to files, which could hold more than the page shows. */
const UNWANTED =
  '.dp-savers, .dp-notices, .dp-echo, a[download], a[data-page], .dp-upload, textarea, [data-copy], [role="tab"][aria-selected="false"]';
/** Where a page can show records. */
const RECORDS = "img, [data-records]";

let isAtWork = false;

/** `button` has the talk, and shows the progress. */
export async function makeHandout(button, host) {
  if (isAtWork) return;
  isAtWork = true;
  const [{ file, title, steps }, label] = [JSON.parse(button.dataset.handout), button.textContent];
  try {
    const sections = [];
    for (const [place, step] of steps.entries()) {
      button.firstChild.data = `Drawing step ${place + 1} of ${steps.length}…`;
      const view = await drawn(step, host);
      if (!view) return;
      const address = String(new URL(`${step.page}?${step.link}`, window.location.href));
      const live = step.private ? "" : make("p", "", make("a", "", "Open this step live"));
      live.firstChild?.setAttribute("href", address);
      const heading = make("h2", "", `${place + 1}. ${step.title}`);
      sections.push(make("section", "", heading, make("p", "dp-written", step.notes), view, live));
    }
    const url = URL.createObjectURL(new Blob([page(title, sections)], { type: "text/html" }));
    save(file, url);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  } finally {
    isAtWork = false;
    button.firstChild.data = label;
  }
}

/** Null if the viewer leaves the page meanwhile. */
async function drawn(step, host) {
  const room = make("div", "dp-sheet-room", make("div", "dp-printed"));
  room.inert = true;
  host.append(room);
  const view = new LiveView(room.firstChild, step.page, new Exchange(step.link));
  view.retheme();
  view.onPaint = () => {
    for (const folded of view.root.querySelectorAll(".dp-small-print")) folded.open = true;
  };
  try {
    do await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    while (host.isConnected && !view.isFinished);
    return host.isConnected ? await copyOf(view.root, step) : null;
  } finally {
    view.close();
    room.remove();
  }
}

async function copyOf(root, step) {
  const copy = root.cloneNode(true);
  const boxes = root.querySelectorAll("input, select");
  for (const [place, box] of copy.querySelectorAll("input, select").entries()) {
    const { type, value, placeholder, selectedOptions } = boxes[place];
    box.replaceWith(
      type === "range" ? "" : selectedOptions?.[0]?.text || value || placeholder || "",
    );
  }
  for (const part of copy.querySelectorAll(`${UNWANTED}, .dp-controls, .dp-collecting`))
    part.remove();
  for (const part of step.private ? copy.querySelectorAll(RECORDS) : []) {
    part.replaceWith(make("span", "dp-detail", "Your records are left out."));
  }
  for (const image of copy.querySelectorAll("img")) image.src = await embedded(image.src);
  copy.append(make("p", "dp-detail", captionOf(root)));
  return make("div", "dp-printed", copy);
}

async function embedded(url) {
  if (url.startsWith("data:")) return url;
  const [reader, content] = [new FileReader(), await (await fetch(url)).blob()];
  return new Promise((resolve) => {
    reader.onload = () => resolve(reader.result);
    reader.readAsDataURL(content);
  });
}

function page(title, sections) {
  const policy = Object.assign(make("meta"), { httpEquiv: "Content-Security-Policy" });
  policy.content = POLICY;
  const rules = [...document.styleSheets, ...document.adoptedStyleSheets]
    .filter((sheet) => !sheet.href)
    .flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText));
  const styles = make("style", "", rules.filter((rule) => rule.includes(".dp-")).join("\n"));
  const head = make("head", "", policy, make("title", "", title), styles);
  const body = make("body", "", make("h1", "", title), ...sections);
  const start = '<!doctype html><html lang="en" class="dp-handout"><head><meta charset="utf-8">';
  return `${start}${head.innerHTML}</head>${body.outerHTML}</html>`;
}

function make(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}
