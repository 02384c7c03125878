// This tab's token, and sending files under it. The server keeps them in memory, for this token
// alone, so the token is never part of a link.

import { randomToken, recall, remember } from "./storage.js";

export const TOKEN = recall("viewer") ?? randomToken();
remember("viewer", TOKEN);

export const VIEWER = { "X-Dpscope-Viewer": TOKEN };

/**
 * Sends one line with the names and sizes, and then the contents. Returns a ticket, with which the
 * next frame claims this upload and no other. That frame says whether it arrived.
 */
export async function upload(files, purpose) {
  const manifest = files.map((file) => [file.webkitRelativePath || file.name, file.size]);
  const body = new Blob([JSON.stringify(manifest), "\n", ...files]);
  const [url, ticket] = [new URL("../upload", import.meta.url), randomToken()];
  url.search = new URLSearchParams({ ticket, ...(purpose && { purpose }) });
  await fetch(url, { method: "POST", headers: VIEWER, body }).catch(() => {});
  return ticket;
}
