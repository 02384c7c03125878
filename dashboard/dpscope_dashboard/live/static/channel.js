// Talks to the frame route, with one request in flight. Of a slider's waiting positions only
// the latest is sent; every other change is sent, in order.

import { VIEWER } from "./upload.js";

const RETRY_MS = 1000;
const UNREACHABLE = "dpscope is not answering, so the answers below are out of date. Retrying…";

export class Channel {
  /** The scenario of the last frame. */
  link = null;
  #url;
  #handlers;
  #queue = [];
  #sending = false;
  #closed = false;

  constructor(url, handlers) {
    this.#url = new URL(url, window.location.href);
    this.#handlers = handlers;
  }

  get idle() {
    return this.#queue.length === 0;
  }

  /** Whether a control has a change that no frame shows yet. */
  awaits({ kind, name }) {
    return this.#queue.some(({ change }) => change && change.kind === kind && change.name === name);
  }

  open(link) {
    this.#enqueue({ link, change: null });
  }

  /** A change of null asks for a fresh frame of the same scenario. */
  send(change) {
    const waiting = this.#queue.length > (this.#sending ? 1 : 0) && this.#queue.at(-1).change;
    if (
      [waiting, change].every((each) => each?.kind === "slider") &&
      waiting.name === change.name
    ) {
      this.#queue.pop();
    }
    this.#enqueue({ change });
  }

  close() {
    this.#closed = true;
  }

  #enqueue(request) {
    this.#queue.push(request);
    this.#pump();
  }

  async #pump() {
    if (this.#sending || this.idle || this.#closed) return;
    this.#sending = true;
    const reply = await this.#exchange({ link: this.link, ...this.#queue[0] });
    this.#sending = false;
    if (this.#closed) return;
    if (reply === null) {
      this.#handlers.onFailure(UNREACHABLE);
      setTimeout(() => this.#pump(), RETRY_MS);
      return;
    }
    this.#queue.shift();
    this.link = reply.link ?? this.link;
    this.#pump(); // The server works on the next frame while this one is painted.
    if (reply.error) this.#handlers.onFailure(reply.error);
    else this.#handlers.onFrame(reply);
  }

  /** A frame, an error, or null if the server could not be reached. */
  async #exchange(request) {
    try {
      const response = await fetch(this.#url, {
        method: "POST",
        headers: { "Content-Type": "application/json", ...VIEWER },
        body: JSON.stringify(request),
      });
      const error = `dpscope could not work out these settings (HTTP ${response.status}).`;
      return await response.json().catch(() => ({ error }));
    } catch {
      return null;
    }
  }
}
