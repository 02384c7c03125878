// One link's settings, the changes to them that are on their way, and the last notice. It outlasts
// the page on show. The tab has one, and so has each step of a talk.

import { Channel } from "./channel.js";
import { withRefusal } from "./refusal.js";

export class Exchange {
  channel;
  /** The page on show, if any. */
  view = null;
  /** What the last change gave cause to say. It stands until a change that does more than look. */
  #notice = null;
  /** The tree that came with the last change, if it was refused on the page on show. */
  #refused = null;
  /** What must wait until every change has been drawn. */
  #waiting = [];

  constructor(link) {
    this.channel = new Channel(link, {
      isHeld: () => this.view?.held,
      onFailure: (message) => this.view?.report(message),
      onFrame: (frame, request) => this.receive(frame, request),
    });
  }

  attach(view) {
    this.view = view;
    this.refresh();
  }

  detach(view) {
    if (this.view === view) this.view = null;
    if (this.#notice?.refused) this.#notice = null;
    this.#refused = null;
  }

  refresh() {
    this.channel.send(this.view.name, null);
  }

  receive(frame, { page, change }) {
    const view = this.view;
    if (change && (frame.notice || !frame.only_looked || this.#notice?.refused)) {
      this.#notice = frame.notice;
    }
    if (change && frame.notice?.refused) {
      // A file or a tab that waited for this change would hold the value before it.
      this.#waiting = [];
      view?.forgetDownloads();
    }
    const isOurs = view?.name === page;
    if (change) this.#refused = isOurs && frame.notice?.refused ? frame.tree : null;
    if (isOurs) view.paint(withRefusal(frame.tree, this.#refused));
    else if (view && change) this.channel.send(view.name, null); // It came from a page that was left.
    view?.notify(this.#refused && view.showsRefusal ? null : this.#notice);
    this.settle();
  }

  dismissNotice() {
    this.#notice = null;
    this.view?.notify(null);
  }

  /** Whether the viewer has let go, and the last frame is in. */
  get isSettled() {
    return this.view !== null && !this.view.held && this.channel.idle;
  }

  /** Runs `work` once the page shows every change so far. */
  whenSettled(work) {
    this.#waiting.push(work);
    this.settle();
  }

  settle() {
    if (!this.isSettled) return;
    const due = this.#waiting;
    this.#waiting = [];
    for (const work of due) work();
  }
}
