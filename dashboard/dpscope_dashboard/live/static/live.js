// The live component. It knows no maths and no page: it sends what the viewer did to Python,
// and patches in the tree that comes back.

import { Channel } from "./channel.js";
import { Charts } from "./charts.js";
import { keepingFocus, tabFor } from "./keyboard.js";
import { patch } from "./patch.js";
import { upload } from "./upload.js";

/** Past the length that Python refuses with a message, yet short enough to be sent. */
const LONGEST_LINK = 10000;
/** How soon a view that marks part of itself as busy is asked for again. */
const REFRESH_MS = 250;

const mounted = new WeakMap();

/** Streamlit calls this again whenever the data or the theme changes. Returns the clean-up. */
export function show(component) {
  const parent = component.parentElement;
  if (!mounted.has(parent)) mounted.set(parent, new LiveView(component));
  const view = mounted.get(parent);
  view.update(component);
  return () => {
    mounted.delete(parent);
    view.close();
  };
}

class LiveView {
  #root = document.createElement("div");
  #status = document.createElement("p");
  #page = document.createElement("div");
  #charts = new Charts(this.#root, (settings) => {
    for (const [name, value] of Object.entries(settings ?? {})) {
      this.#channel.send({ kind: "text", name, value: String(value) });
    }
  });
  #listeners = new AbortController();
  #channel;
  #component;
  #refresh;
  /** Whether a pointer or key is down on a slider, and the box with text not yet sent. */
  #held = false;
  #typing = null;
  /** The link that Python last gave, and those committed that it may yet give back. */
  #given;
  #commits = [];
  #committed;

  constructor({ parentElement, data }) {
    this.#root.className = "dp-live";
    this.#status.className = "dp-problem dp-status";
    this.#status.role = "status";
    this.#root.append(this.#status, this.#page);
    parentElement.append(this.#root);
    this.#channel = new Channel(`dpscope/frame/${data.view}`, {
      onFrame: (frame) => this.#paint(frame),
      onFailure: (message) => this.#report(message),
    });
    this.#listen();
    // The address bar comes first. It is bare after a move from another page.
    this.#given = data.link;
    this.#committed = data.link;
    this.#channel.open(window.location.search.slice(1, LONGEST_LINK) || data.link);
  }

  update(component) {
    this.#component = component;
    const { link } = component.data;
    if (link !== this.#given) {
      this.#given = link;
      const echo = this.#commits.indexOf(link);
      if (echo >= 0) {
        this.#commits.splice(0, echo + 1);
      } else if (link === "") {
        // A new session, as after a restart of the server. Tell it what the viewer sees.
        this.#committed = link;
        this.#settle();
      } else {
        this.#committed = link;
        this.#channel.open(link);
      }
    }
    this.#charts.retheme();
  }

  close() {
    this.#listeners.abort();
    this.#channel.close();
    this.#charts.close();
    this.#root.remove();
  }

  #listen() {
    const { signal } = this.#listeners;
    const on = (type, selector, handle) => {
      const listener = (event) => {
        const control = event.target.closest(selector);
        if (control) handle(control, event);
      };
      this.#root.addEventListener(type, listener, { signal });
    };
    const send = (control) => {
      const { kind, name } = control.dataset;
      this.#channel.send({ kind, name, value: control.value });
    };
    const hold = () => {
      this.#held = true;
    };
    const release = () => {
      this.#held = false;
      this.#settle();
    };
    const leave = () => {
      this.#typing = null;
    };
    on("click", "button[data-kind]", send);
    on("keydown", '[role="tab"]', (tab, event) => {
      const next = tabFor(event.key, tab);
      if (!next || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      next.focus();
      send(next);
    });
    on("click", "button[data-copy]", (button) => {
      // The selection shows what was copied, and serves where the clipboard is out of reach.
      const code = button.closest(".dp-card").querySelector(".dp-code");
      window.getSelection().selectAllChildren(code);
      if (navigator.clipboard) navigator.clipboard.writeText(code.textContent).catch(() => {});
      else document.execCommand("copy");
    });
    const deliver = async (files, { dataset }) => {
      this.#root.classList.add("dp-uploading");
      await upload(files, dataset.purpose);
      this.#root.classList.remove("dp-uploading");
      this.#channel.send({ kind: "action", name: dataset.name, value: "" });
    };
    on("change", 'input[type="file"]', (chooser) => {
      const files = [...chooser.files];
      chooser.value = ""; // So that the same file can be chosen again.
      if (files.length > 0) deliver(files, chooser);
    });
    // Pasted text can be longer than a frame's request, so it goes as a file.
    on("click", "button[data-purpose]", (button) => {
      const text = button.closest(".dp-card").querySelector("textarea").value;
      deliver([new File([text], "pasted")], button);
    });
    on("click", "button[data-save]", (button) => {
      const title = button.closest(".dp-card")?.querySelector("h2")?.textContent;
      const chart = button.closest(".dp-plot").querySelector(".dp-chart");
      this.#charts.save(chart, button.dataset.save, title ?? "chart");
    });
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

  #paint(frame) {
    this.#report("");
    keepingFocus(this.#root, () => {
      this.#page = patch(this.#page, frame.tree, {
        isBusy: (input) => input === this.#typing || this.#channel.awaits(input.dataset),
        drawChart: (element, figure) => this.#charts.draw(element, figure, this.#held),
      });
    });
    this.#settle();
    clearTimeout(this.#refresh);
    if (this.#page.querySelector('[aria-busy="true"]')) {
      this.#refresh = setTimeout(() => this.#channel.send(null), REFRESH_MS);
    }
  }

  #report(message) {
    this.#status.textContent = message;
    this.#root.classList.toggle("dp-stale", message !== "");
  }

  /** Once the viewer lets go and the last frame is in, the link goes to the URL and to Python. */
  #settle() {
    const { link, idle } = this.#channel;
    if (this.#held || !idle || link === null) return;
    if (window.location.search !== `?${link}`) {
      window.history.replaceState(window.history.state, "", `?${link}`);
    }
    if (link === this.#committed) return;
    this.#committed = link;
    this.#commits.push(link);
    this.#component.setTriggerValue("commit", link);
  }
}
