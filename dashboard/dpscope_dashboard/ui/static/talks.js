// What a talk needs of the browser: the whole screen, keys, and a live view of each step.

import { Exchange } from "./exchange.js";
import { makeHandout } from "./handout.js";
import { LiveView } from "./view.js";

/** The least room in which a page lays out as on a laptop. Any more goes to larger type. */
const STAGE = { width: 1066, height: 600 };
/** These use the arrow keys themselves. A clicker's keys turn the step even there. */
const USES_KEYS = 'input, textarea, select, [role="tab"]';
const CLICKER = ["PageUp", "PageDown", "Escape"];

export class Talks {
  #host;
  #dialog = null;
  #step = null;
  #shown = "";
  #listeners = new AbortController();

  constructor(host) {
    this.#host = host;
    host.onPaint = () => this.#follow();
    const options = { signal: this.#listeners.signal, capture: true };
    host.root.addEventListener("click", (event) => this.#click(event), options);
    // After a drag, the arrow keys go back to turning the steps.
    host.root.addEventListener(
      "pointerup",
      ({ target }) => target.matches(".dp-stage .dp-slider") && this.#focus(),
      options,
    );
    document.addEventListener("keydown", (event) => this.#press(event), options);
    document.addEventListener(
      "fullscreenchange",
      () => document.fullscreenElement || this.#keyed("Escape")?.click(),
      options,
    );
    window.addEventListener("resize", () => this.#fit(), options);
  }

  retheme() {
    this.#step?.retheme();
  }

  close() {
    this.#listeners.abort();
    this.#end();
  }

  #follow() {
    const dialog = this.#host.root.querySelector(".dp-presenter");
    if (dialog !== this.#dialog) this.#end();
    if (!dialog) return;
    this.#dialog = dialog;
    if (!dialog.open) dialog.showModal();
    this.#fit();
    const place = dialog.querySelector("[data-view]");
    const { step, view, link } = place.dataset;
    if (this.#shown === `${step} ${view} ${link}`) return;
    this.#shown = `${step} ${view} ${link}`;
    if (this.#step) {
      if (place.contains(document.activeElement)) this.#focus();
      this.#step.turnTo(view, new Exchange(link));
    } else {
      this.#step = new LiveView(place, view, new Exchange(link));
      this.#step.retheme();
    }
    place.scrollTop = 0;
  }

  #end() {
    if (!this.#dialog) return;
    this.#step?.close();
    [this.#dialog, this.#step, this.#shown] = [null, null, ""];
    if (document.fullscreenElement) document.exitFullscreen();
  }

  #fit() {
    const scale = Math.min(window.innerWidth / STAGE.width, window.innerHeight / STAGE.height);
    this.#dialog?.style.setProperty("--scale", Math.max(scale, 1));
  }

  #focus() {
    this.#dialog.querySelector("[data-view]").focus({ preventScroll: true });
  }

  #keyed(key) {
    return this.#dialog?.querySelector(`[data-keys~="${CSS.escape(key)}"]`);
  }

  #press(event) {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    if (altKey || ctrlKey || metaKey || (target.matches(USES_KEYS) && !CLICKER.includes(key)))
      return;
    const button = this.#keyed(key === " " && target.matches("[data-view]") ? "PageDown" : key);
    if (!button) return;
    event.preventDefault();
    event.stopPropagation();
    button.click();
  }

  #click(event) {
    const button = event.target.closest("button");
    const { fullScreen, sendsView, handout } = button?.dataset ?? {};
    if (fullScreen) this.#fillScreen();
    if (sendsView) {
      event.stopPropagation(); // The step's last change may still be on its way.
      const [{ exchange }, { kind, name }] = [this.#step, button.dataset];
      exchange.whenSettled(() => {
        const change = { kind, name, value: exchange.channel.link };
        this.#host.exchange.channel.send(this.#host.name, change);
      });
    }
    if (handout) this.#host.exchange.whenSettled(() => makeHandout(button, this.#host.root));
  }

  async #fillScreen() {
    // Where the browser refuses, the talk still fills the window.
    await document.documentElement.requestFullscreen?.().catch(() => {});
    // Whatever came last is on top, so the dialog must come after the full screen.
    this.#dialog?.close();
    this.#dialog?.showModal();
  }
}
