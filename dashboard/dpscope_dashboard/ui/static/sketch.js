// Moves the curves of a chart that Plotly has drawn, in a fiftieth of the time of a redraw. It
// serves a drag while the axes hold still, and Plotly redraws as soon as the drag rests.

const MOVING = ["x", "y", "text", "hovertext", "customdata", "meta", "opacity"];

/** All of a figure that a sketch cannot change. */
export function frameOf({ data, layout }) {
  const still = (trace) =>
    trace.type === "scatter" || isRowOfBars(trace)
      ? Object.entries(trace).filter(([key]) => !MOVING.includes(key))
      : trace;
  return JSON.stringify([data.map(still), layout]);
}

/**
 * Returns false if it takes Plotly to draw this figure. So it does if Plotly's markup, which is
 * private, is not as expected. Each trace needs its place as `uid`.
 */
export function sketch(chart, figure) {
  try {
    return moved(chart, figure);
  } catch {
    return false;
  }
}

function isRowOfBars({ type, orientation, y, text }) {
  return type === "bar" && orientation === "h" && !text && y.every((row, at) => row === at);
}

function moved(chart, { data, layout }) {
  const area = chart.querySelector(".nsewdrag");
  if (!area || !layout.xaxis?.range || !layout.yaxis?.range) return false;
  const [width, height] = ["width", "height"].map((side) => Number(area.getAttribute(side)));
  if (!(width > 0 && height > 0)) return false;
  const [across, up] = [layout.xaxis, layout.yaxis].map(shareOf);
  const groups = data.map((_, place) => chart.querySelector(`.scatterlayer > .trace${place}`));
  const curves = data.map((trace) =>
    trace.type === "scatter"
      ? trace.x.map((x, at) => [width * across(x), height * (1 - up(trace.y[at]))].map(short))
      : [],
  );
  const inside = ([x, y]) => x >= 0 && x <= width && y >= 0 && y <= height;

  // Nothing is touched until all of it is known to fit.
  const edits = [];
  const set = (parts, name, values) => {
    const fits = parts.length === values.length && parts.every(Boolean);
    if (fits) edits.push(...parts.map((part, at) => [part, name, values[at]]));
    return fits;
  };
  const fitted = data.every((trace, place) => {
    if (isRowOfBars(trace)) {
      // Each is drawn as "M left,bottom V top H right V bottom Z".
      const bars = [...chart.querySelectorAll(".barlayer .point > path")];
      const outlines = bars.map((bar) => bar.getAttribute("d").split(/H[^V]*/));
      const ends = outlines.map((halves, at) => halves.join(`H${width * across(trace.x[at])}`));
      const isPlain = outlines.every((halves) => halves.length === 2);
      return isPlain && bars.length === trace.x.length && set(bars, "d", ends);
    }
    if (trace.type !== "scatter") return true;
    const [points, group] = [curves[place], groups[place]];
    const all = (selector) => [...group.querySelectorAll(selector)];
    if (!group || points.length === 0 || !points.flat().every(Number.isFinite)) return false;
    const { mode = "", fill, line, opacity } = trace;
    if (opacity !== undefined) set([group], "style", [`opacity: ${opacity}`]);
    if (!mode || trace.error_x || trace.error_y || trace.xaxis || trace.yaxis) return false;
    if (!["linear", "spline", undefined].includes(line?.shape)) return false;
    const path = pathOf(points, line?.shape === "spline");
    if (mode.includes("lines") && !set(all(".js-line"), "d", [path])) return false;
    if (fill === "tonexty") {
      // Plotly keeps this fill with the trace before.
      const back = curves[place - 1]?.toReversed().map((point) => `L${point}`) ?? [];
      const part = groups[place - 1]?.querySelector(".fills > :last-child > .js-fill");
      if (!set([part], "d", [`${path}${back.join("")}Z`])) return false;
    } else if (fill) {
      const zero = Math.min(height * (1 - up(0)) || height, 2 * height);
      const ends = { toself: "", tozeroy: `V${zero}H${points[0][0]}` }[fill];
      if (ends === undefined || !set(all(".js-fill").slice(0, 1), "d", [`${path}${ends}Z`])) {
        return false;
      }
    }
    if (!mode.includes("markers")) return !mode.includes("text");
    const places = points.map((point) => `translate(${point})`);
    if (!points.every(inside) || !set(all(".point"), "transform", places)) return false;
    const [labels, texts] = [all(".textpoint text"), [trace.text ?? []].flat().filter(Boolean)];
    if (!mode.includes("text") || labels.length + texts.length === 0) return true;
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
    const plain = !texts.some((text) => /[<&]/.test(text));
    return plain && set(labels, "x", xs) && set(labels, "y", ys) && set(labels, null, texts);
  });
  for (const [part, name, value] of fitted ? edits : []) {
    if (!name) part.textContent = value;
    else if (part.getAttribute(name) !== value) part.setAttribute(name, value);
  }
  return fitted;
}

/** A path is written and read sooner with fewer digits. */
function short(pixels) {
  return Math.round(pixels * 100) / 100;
}

/** How far along an axis a value lies, or NaN for a gap. */
export function shareOf({ type, range: [low, high] }) {
  const scaled = type === "log" ? Math.log10 : Number;
  return (value) => (typeof value === "number" ? (scaled(value) - low) / (high - low) : Number.NaN);
}

/** A smooth path leaves each point parallel to the chord between its neighbours. */
function pathOf(points, smooth) {
  const handle = (at, toward) => {
    const [here, before, after] = [at, at - 1, at + 1].map((each) => points[each] ?? points[at]);
    const reach = Math.hypot(...points[toward].map((value, axis) => value - here[axis])) / 3;
    const chord = after.map((value, axis) => value - before[axis]);
    const scale = ((toward - at) * reach) / (Math.hypot(...chord) || 1);
    return here.map((value, axis) => value + scale * chord[axis]);
  };
  const step = (point, at) =>
    smooth ? `C${handle(at - 1, at)} ${handle(at, at - 1)} ${point}` : `L${point}`;
  return points.map((point, at) => (at ? step(point, at) : `M${point}`)).join("");
}
