// Talks to the frame route, with one request in flight. Of a slider's waiting positions only
// the latest is sent; every other change is sent, in order. One channel serves the tab for as long
// as it is open, so a change that is still on its way outlives a move to another page.

import { keep, keptHeader, sendCopies } from "./kept.js";
import { VIEWER } from "./upload.js";

const RETRY_MS = 1000;
const WORK_IS_MISSING = 409;
const UNREACHABLE = "dpscope is not answering, so the answers below are out of date. Retrying…";

export class Channel {
  /** The settings of the last frame. */
  link;
  #handlers;
  #queue = [];
  #sending = false;

  constructor(link, handlers) {
    this.link = link;
    this.#handlers = handlers;
  }

  get idle() {
    return this.#queue.length === 0;
  }

  /** Whether a control has a change that no frame shows yet. */
  awaits({ kind, name }) {
    return this.#queue.some(({ change }) => change && change.kind === kind && change.name === name);
  }

  /** A change of null asks for a fresh frame of the same settings. */
  send(page, change) {
    const waiting = this.#queue.length > (this.#sending ? 1 : 0) && this.#queue.at(-1).change;
    if (
      [waiting, change].every((each) => each?.kind === "slider") &&
      waiting.name === change.name
    ) {
      this.#queue.pop();
    }
    this.#queue.push({ page, change });
    this.#pump();
  }

  async #pump() {
    if (this.#sending || this.idle) return;
    this.#sending = true;
    const request = { link: this.link, ...this.#queue[0] };
    const reply = await this.#exchange(request);
    this.#sending = false;
    if (reply === null) {
      this.#handlers.onFailure(UNREACHABLE);
      setTimeout(() => this.#pump(), RETRY_MS);
      return;
    }
    this.#queue.shift();
    this.link = reply.link ?? this.link;
    keep(reply.kept);
    this.#pump(); // The server works on the next frame while this one is painted.
    if (reply.error) this.#handlers.onFailure(reply.error);
    else this.#handlers.onFrame(reply, request);
  }

  /** A frame, an error, or null if the server could not be reached. */
  async #exchange({ page, link, change }) {
    const post = (headers) =>
      fetch(new URL(`../frame/${encodeURIComponent(page)}`, import.meta.url), {
        method: "POST",
        headers: { "Content-Type": "application/json", ...VIEWER, ...headers },
        body: JSON.stringify({ link, change }),
      });
    try {
      let response = await post(keptHeader());
      if (response.status === WORK_IS_MISSING) {
        await sendCopies();
        response = await post();
      }
      const error = `dpscope could not work out these settings (HTTP ${response.status}).`;
      return await response.json().catch(() => ({ error }));
    } catch {
      return null;
    }
  }
}
