// Saves a chart's data as CSV. A trace is data if it has a name. Where it is drawn with other
// numbers than its own, such as a log axis's stand-in for 0, its `meta` has the real ones.

/** Text is quoted, and a leading apostrophe keeps a spreadsheet from running it as a formula. */
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
}

function rowsOf(trace) {
  const { name, x, y, z } = { ...trace, ...trace.meta };
  if (z) return z.flatMap((row, i) => row.map((value, j) => [name, x[j], y[i], value]));
  return x.map((value, i) => [name, value, y[i]]);
}

export function csvOf({ data, layout }) {
  const rows = data.filter((trace) => trace.name).flatMap(rowsOf);
  const titles = ["x", "y"].map((axis) => layout[`${axis}axis`]?.title?.text ?? axis);
  const head = ["Series", ...titles, "Value"].slice(0, rows[0]?.length ?? 3);
  return `\ufeff${[head, ...rows].map((row) => row.map(cell).join(",")).join("\n")}\n`;
}

export function save(name, url) {
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
}
