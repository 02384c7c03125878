// What this tab remembers over a reload. Where storage is switched off, it remembers nothing.

export function randomToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function recall(key) {
  try {
    return sessionStorage.getItem(`dpscope-${key}`);
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    sessionStorage.setItem(`dpscope-${key}`, value);
  } catch {
    // The value then lasts until a reload.
  }
}
