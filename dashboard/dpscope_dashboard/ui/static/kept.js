// The tab's copies of work that would be tedious to make again, such as a talk. A server that has
// restarted asks for them before it applies any change.

import { recall, remember } from "./storage.js";
import { upload } from "./upload.js";

const copies = JSON.parse(recall("kept") ?? "{}");

export function keptHeader() {
  return { "X-Dpscope-Kept": Object.keys(copies).join(" ") };
}

export function keep(work = {}) {
  if (Object.keys(work).length > 0) remember("kept", JSON.stringify(Object.assign(copies, work)));
}

export async function sendCopies() {
  for (const [key, copy] of Object.entries(copies)) {
    await upload([new File([JSON.stringify(copy)], key)], `kept-${key}`);
  }
}
