// This tab's token, and sending files under it. The server keeps them in memory, for this token
// alone, so the token is never part of a link.

const KEY = "dpscope-viewer";

function freshToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function keptToken() {
  try {
    sessionStorage.setItem(KEY, sessionStorage.getItem(KEY) ?? freshToken());
    return sessionStorage.getItem(KEY);
  } catch {
    return freshToken(); // Storage is switched off, so an upload lasts until a reload.
  }
}

export const VIEWER = { "X-Dpscope-Viewer": keptToken() };

/** One line with the names and sizes, then the contents. Whether it worked, the next frame says. */
export async function upload(files, purpose) {
  const manifest = files.map((file) => [file.webkitRelativePath || file.name, file.size]);
  const body = new Blob([JSON.stringify(manifest), "\n", ...files]);
  const url = new URL("dpscope/upload", window.location.href);
  if (purpose) url.searchParams.set("purpose", purpose);
  await fetch(url, { method: "POST", headers: VIEWER, body }).catch(() => {});
}
