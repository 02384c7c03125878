// Keeps a refusal at its control while a page that is still at work asks for fresh frames.

/** A copy of `fresh` with the refusal that `refused` shows, if its place is still there. */
export function withRefusal(fresh, refused) {
  if (!fresh.children || !refused?.children) return fresh;
  if (fresh.attributes["data-control"] !== refused.attributes["data-control"]) return fresh;
  const children = fresh.children.map((child, at) => withRefusal(child, refused.children[at]));
  const place = refused.children.findIndex((child) => child.attributes?.["data-refusal"]);
  if (place >= 0) children[place] ||= refused.children[place];
  return { ...fresh, children };
}
