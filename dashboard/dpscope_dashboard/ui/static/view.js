// One page on show. It knows no maths and no page: it sends what the viewer did to Python,
// and patches in the tree that comes back.

import { Charts } from "./charts.js";
import { keepingFocus, tabFor } from "./keyboard.js";
import { patch } from "./patch.js";
import { save } from "./saving.js";
import { asksForNewTab, goTo, openInNewTab } from "./tab.js";
import { upload } from "./upload.js";

/** How soon a page that marks part of itself as busy is asked for again. */
const REFRESH_MS = 250;

/** What was written in each text area, by its label. It outlasts a look at another tab or page. */
const drafts = new Map();

export class LiveView {
  name;
  exchange;
  /** Runs after each frame is painted. */
  onPaint = () => {};
  /** Whether a pointer or key is down on a slider. */
  held = false;
  root = document.createElement("div");
  #status = document.createElement("p");
  #page = document.createElement("div");
  #notice = document.createElement("div");
  #charts = new Charts(this.root, (settings) => {
    if (!settings) return;
    this.#send({ kind: "settings", name: "", value: String(new URLSearchParams(settings)) });
  });
  #listeners = new AbortController();
  #refresh;
  /** The box with text not yet sent. */
  #typing = null;
  /** The names of files that were asked for, and are not ready yet. */
  #wanted = new Set();

  constructor(parentElement, name, exchange) {
    [this.name, this.exchange] = [name, exchange];
    this.root.className = "dp-live";
    this.#status.className = "dp-problem dp-status";
    this.#status.role = "status";
    this.#notice.className = "dp-notices";
    this.#notice.ariaLive = "polite";
    this.#notice.append("");
    this.root.append(this.#status, this.#page, this.#notice);
    parentElement.append(this.root);
    this.#listen();
    this.exchange.attach(this);
  }

  /** Shows another page or link in the same elements, so that nothing flickers. */
  turnTo(name, exchange) {
    this.commitTyping();
    this.exchange.detach(this);
    clearTimeout(this.#refresh);
    [this.name, this.exchange] = [name, exchange];
    exchange.attach(this);
  }

  /** Whether the page shows its final answers, with every chart drawn at its size. */
  get isFinished() {
    const isPending = this.#own("[aria-busy], [data-due], [data-draft]").length > 0;
    return this.exchange.isSettled && !isPending && this.#charts.isDrawn;
  }

  get showsRefusal() {
    return this.#own("[data-refusal]").length > 0;
  }

  retheme() {
    this.#charts.retheme();
  }

  close() {
    this.commitTyping();
    this.exchange.detach(this);
    clearTimeout(this.#refresh);
    this.#listeners.abort();
    this.#charts.close();
    this.root.remove();
  }

  /** Sends what is being typed, for a viewer who leaves without leaving the box. */
  commitTyping() {
    if (this.#typing) this.#sendValueOf(this.#typing);
    this.#typing = null;
  }

  paint(tree) {
    this.report("");
    keepingFocus(this.root, () => {
      this.#page = patch(this.#page, tree, {
        isBusy: (input) => input === this.#typing || this.exchange.channel.awaits(input.dataset),
        drawChart: (element, figure) => this.#charts.draw(element, figure, this.held),
      });
    });
    for (const area of this.#own("textarea:not(.dp-box)")) {
      const draft = drafts.get(area.ariaLabel) ?? area.value;
      if (area.value !== draft) area.value = draft;
    }
    for (const part of this.#own("[data-address]")) {
      part.textContent = new URL(part.dataset.address, window.location.href);
    }
    if (this.#wanted.size > 0) this.exchange.whenSettled(() => this.#saveWanted());
    const [due] = this.#own("button[data-due]");
    if (due && !this.exchange.channel.awaits(due.dataset)) this.#sendValueOf(due);
    clearTimeout(this.#refresh);
    // A drag can be answered with coarser bounds. They are refined once the slider rests.
    if (this.#own("[data-draft], [aria-busy]").length > 0) {
      this.#refresh = setTimeout(() => this.#send(null), REFRESH_MS);
    }
    this.onPaint();
  }

  forgetDownloads() {
    this.#wanted.clear();
  }

  notify(notice) {
    keepingFocus(this.root, () => patch(this.#notice.firstChild, notice?.tree ?? "", {}));
  }

  report(message) {
    this.#status.textContent = message;
    this.root.classList.toggle("dp-stale", message !== "");
  }

  /** A talk shows another view inside this one. */
  #isOwn(part) {
    return part.closest(".dp-live") === this.root;
  }

  #own(selector) {
    return [...this.root.querySelectorAll(selector)].filter((part) => this.#isOwn(part));
  }

  #send(change) {
    this.exchange.channel.send(this.name, change);
  }

  #sendValueOf({ dataset: { kind, name }, value }) {
    this.#send({ kind, name, value });
  }

  #saveWanted() {
    for (const link of this.#own("a[download]:not([aria-busy])")) {
      if (this.#wanted.delete(link.download)) save(link.download, link.href);
    }
  }

  #listen() {
    const { signal } = this.#listeners;
    const on = (type, selector, handle) => {
      const listener = (event) => {
        const control = event.target.closest(selector);
        if (control && this.#isOwn(control)) handle(control, event);
      };
      this.root.addEventListener(type, listener, { signal });
    };
    const send = (control) => this.#sendValueOf(control);
    const hold = () => {
      this.held = true;
    };
    const release = () => {
      this.held = false;
      this.exchange.settle();
    };
    const leave = () => {
      this.#typing = null;
    };

    on("click", "button[data-kind]", (button, event) => {
      const repeats = button.dataset.kind === "text" && !button.dataset.once;
      if (repeats || !isSecondClick(event)) send(button);
    });
    on("click", "button[data-dismiss]", () => this.exchange.dismissNotice());
    on("keydown", '[role="tab"]', (current, event) => {
      const next = tabFor(event.key, current);
      if (!next || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      next.focus();
      send(next);
    });
    for (const type of ["click", "auxclick"]) {
      on(type, "a[data-page]", (anchor, event) => {
        if (asksForNewTab(event)) {
          openInNewTab(anchor, event);
        } else if (type === "click") {
          event.preventDefault();
          goTo(anchor.href);
        }
      });
    }

    // Whatever leaves the page first waits for the value that was typed just before the click.
    on("click", "a[download]", (link, event) => {
      event.preventDefault();
      if (isSecondClick(event)) return;
      this.#wanted.add(link.download);
      this.exchange.whenSettled(() => this.#saveWanted());
    });
    on("click", "button[data-copy]", (button) => {
      this.exchange.whenSettled(() => copy(button.closest(".dp-card").querySelector(".dp-code")));
    });
    on("click", "button[data-save]", (button) => {
      this.exchange.whenSettled(() => {
        const title = button.closest(".dp-card")?.querySelector("h2")?.textContent;
        const chart = button.closest(".dp-plot").querySelector(".dp-chart");
        this.#charts.save(chart, button.dataset.save, title ?? "chart");
      });
    });

    const deliver = async (files, { dataset }) => {
      this.root.classList.add("dp-uploading");
      const ticket = await upload(files, dataset.purpose);
      this.root.classList.remove("dp-uploading");
      this.#send({ kind: "action", name: dataset.name, value: ticket });
    };
    on("change", 'input[type="file"]', (chooser) => {
      const files = [...chooser.files];
      chooser.value = ""; // So that the same file can be chosen again.
      if (files.length > 0) deliver(files, chooser);
    });
    // Pasted text can be longer than a frame's request, so it goes as a file.
    on("click", "button[data-purpose]", (button, event) => {
      if (isSecondClick(event)) return;
      const text = button.closest(".dp-card").querySelector("textarea").value;
      deliver([new File([text], "pasted")], button);
    });

    on("input", "textarea:not(.dp-box)", (area) => drafts.set(area.ariaLabel, area.value));
    on("change", ".dp-menu", send);
    on("input", ".dp-slider", send);
    on("pointerdown", ".dp-slider", hold);
    on("keydown", ".dp-slider", hold);
    on("input", ".dp-box", (box) => {
      this.#typing = box;
    });
    on("change", ".dp-box", (box) => {
      leave();
      send(box);
    });
    on("focusout", ".dp-box", leave);
    for (const type of ["pointerup", "pointercancel", "keyup", "blur"]) {
      window.addEventListener(type, release, { signal });
    }
  }
}

/** Of a double click. It would act again, on whatever the first click left. */
function isSecondClick(event) {
  return event.detail > 1;
}

/** The selection shows what was copied, and serves where the clipboard is out of reach. */
function copy(code) {
  window.getSelection().selectAllChildren(code);
  if (navigator.clipboard) navigator.clipboard.writeText(code.textContent).catch(() => {});
  else document.execCommand("copy");
}
