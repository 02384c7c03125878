// Talks to the frame route, with one request in flight. Of a slider's waiting positions only
// the latest is sent; every other change is sent, in order. One channel serves the tab for as long
// as it is open, so a change that is still on its way outlives a move to another page.
// Once a held slider outruns its frames, its positions go by a `Drag`, where one can be opened.

import { LastFrame } from "./differences.js";
import { Drag } from "./drag.js";
import { keep, keptHeader, sendCopies } from "./kept.js";
import { VIEWER } from "./upload.js";

const RETRY_MS = 1000;
const OVERTAKE_MS = 400;
const [WORK_IS_MISSING, STOPPING] = [409, 503];
const UNREACHABLE = "dpscope is not answering, so the answers below are out of date. Retrying…";

export class Channel {
  /** The settings of the last frame. */
  link;
  #handlers;
  #queue = [];
  #sending = false;
  /** When the server last heard of a slider's position. */
  #toldAt = 0;
  #last = new LastFrame();
  #drag = null;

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
    const [sent] = this.#queue;
    if (this.#queue.length === 1 && sent.page === page && isSameSlider(sent.change, change)) {
      this.#drag ??= new Drag(page, () => {
        this.#drag = null;
      });
      if (this.#drag.isFollowing) {
        sent.change = change;
        this.#drag.move({ link: this.link, change });
        return;
      }
    }
    const waiting = this.#queue.length > (this.#sending ? 1 : 0) && this.#queue.at(-1).change;
    if (isSameSlider(waiting, change)) this.#queue.pop();
    this.#queue.push({ page, change });
    if (this.#sending) this.#overtake({ page, change });
    this.#pump();
  }

  async #pump() {
    if (this.#sending || this.idle) return;
    this.#sending = true;
    this.#toldAt = performance.now();
    const request = Object.assign(this.#queue[0], { link: this.link });
    const reply = (await this.#dragged(request)) ?? (await this.#exchange(request));
    this.#sending = false;
    if (reply === null) {
      this.#handlers.onFailure(UNREACHABLE);
      setTimeout(() => this.#pump(), RETRY_MS);
      return;
    }
    // The server may have drawn another position than the one asked for: newer, or by a race older.
    const next = this.#queue[1]?.change;
    const hasNext = isSameSlider(request.change, next);
    if (hasNext || !reply.drawn) this.#queue.shift();
    if (hasNext && next.value === reply.drawn) this.#queue.shift();
    this.link = reply.link ?? this.link;
    keep(reply.kept);
    this.#pump(); // The server works on the next frame while this one is painted.
    if (reply.error) this.#handlers.onFailure(reply.error);
    else this.#handlers.onFrame(reply, request);
  }

  /** The frame at which a drag rests, or null if the request is left to the frame route. */
  #dragged(request) {
    const drag = this.#drag;
    const isDrag = request.change?.kind === "slider" && this.#handlers.isHeld();
    if (!isDrag || !drag?.isOpen || drag.page !== request.page) return null;
    return drag.follow(request, (frame) => {
      this.link = request.link = frame.link;
      this.#handlers.onFrame(frame, request);
    });
  }

  /** On a busy server, a frame that is still waiting takes the slider's newer position. */
  #overtake({ page, change }) {
    const [sent] = this.#queue;
    if (this.#queue.length !== 2 || !isSameSlider(sent.change, change)) return;
    if (performance.now() - this.#toldAt < OVERTAKE_MS) return;
    this.#toldAt = performance.now();
    post("newer", { page, link: "", change }).catch(() => {});
  }

  /** A frame, an error, or null if the server could not be reached. */
  async #exchange(request) {
    const base = { "X-Dpscope-Base": this.#last.name };
    try {
      let response = await post("frame", request, { ...base, ...keptHeader() });
      if (response.status === WORK_IS_MISSING) {
        await sendCopies();
        response = await post("frame", request, base);
      }
      if (response.ok) {
        const drawn = response.headers.get("X-Dpscope-Drawn");
        return { ...this.#last.update(await response.text()), drawn };
      }
      if (response.status === STOPPING) return null;
      const error = `dpscope could not work out these settings (HTTP ${response.status}).`;
      return await response.json().catch(() => ({ error }));
    } catch {
      return null;
    }
  }
}

function isSameSlider(first, second) {
  return [first, second].every((each) => each?.kind === "slider") && first.name === second.name;
}

function post(route, { page, link, change }, headers) {
  return fetch(new URL(`../${route}/${encodeURIComponent(page)}`, import.meta.url), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...VIEWER, ...headers },
    body: JSON.stringify({ link, change }),
  });
}
