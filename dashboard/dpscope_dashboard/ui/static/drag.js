// Sends a slider's positions over a WebSocket, without waiting for each frame. The server then
// never idles during a drag. drags.py describes the messages.

import { LastFrame } from "./differences.js";
import { TOKEN } from "./upload.js";

/** So that a slow network or server never falls far behind the pointer. */
const MOST_UNANSWERED = 3;
const IDLE_MS = 1000;

export class Drag {
  page;
  #socket;
  #last = new LastFrame();
  #sent = 0;
  #answered = 0;
  /** The latest request, if it has had to wait. */
  #unsent = null;
  /** While `follow` lasts: what gets each earlier frame, and what gets the last. */
  #receivers = null;
  #idle;

  /** `onEnd` runs a while after the socket has closed, or failed to open. */
  constructor(page, onEnd) {
    this.page = page;
    const url = new URL(`../drag/${encodeURIComponent(page)}`, import.meta.url);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new WebSocket(url);
    this.#socket.onopen = () => {
      this.#socket.send(TOKEN);
      this.#closeIfIdle();
    };
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onclose = ({ wasClean }) => {
      this.#finish(null);
      setTimeout(onEnd, wasClean ? 0 : 10 * IDLE_MS);
    };
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  get isFollowing() {
    return this.#receivers !== null;
  }

  /** The frame of the last position that `move` is given meanwhile. Null if the socket closes. */
  follow(request, onEarlier) {
    clearTimeout(this.#idle);
    return new Promise((onLast) => {
      this.#receivers = { onEarlier, onLast };
      this.move(request);
    });
  }

  move(request) {
    this.#unsent = request;
    this.#flush();
  }

  #flush() {
    if (!this.#unsent || !this.isOpen || this.#sent - this.#answered >= MOST_UNANSWERED) return;
    const { link, change } = this.#unsent;
    this.#socket.send(JSON.stringify({ link, change }));
    this.#sent += 1;
    this.#unsent = null;
  }

  #receive(reply) {
    const cut = reply.indexOf("\n");
    this.#answered = Number(reply.slice(0, cut));
    this.#flush();
    const frame = this.#last.update(reply.slice(cut + 1));
    if (this.#answered < this.#sent || this.#unsent) this.#receivers.onEarlier(frame);
    else this.#finish(frame);
  }

  #finish(frame) {
    this.#receivers?.onLast(frame);
    this.#receivers = null;
    this.#closeIfIdle();
  }

  #closeIfIdle() {
    this.#idle = setTimeout(() => this.#socket.close(), IDLE_MS);
  }
}
