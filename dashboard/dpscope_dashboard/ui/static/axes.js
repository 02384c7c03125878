// During a drag the axes hold still for as long as the curves fit them well enough, because moving
// one takes a redraw. They go to their proper ranges when the drag rests.

const AXES = ["xaxis", "yaxis"];
/** How many times too long an axis may be. */
const SLACK = 4;
const HEADROOM = 2;

/** The layout with the axes that were drawn, where those still serve. */
export function onDrawnAxes(layout, drawn) {
  const kept = AXES.filter((name) => serves(drawn?.[name], layout[name]));
  return { ...layout, ...Object.fromEntries(kept.map((name) => [name, drawn[name]])) };
}

/** The layout with room to spare on each axis that its curves have outgrown. */
export function withHeadroom(layout, drawn) {
  const grown = AXES.filter(
    (name) => isElastic(drawn?.[name], layout[name]) && span(layout[name]) > span(drawn[name]),
  );
  const wider = (axis) => ({ ...axis, range: axis.range.map((end) => HEADROOM * end) });
  return { ...layout, ...Object.fromEntries(grown.map((name) => [name, wider(layout[name])])) };
}

function serves(drawn, wanted) {
  if (!isElastic(drawn, wanted)) return false;
  const [[low, high], [least, most]] = [drawn.range, wanted.range];
  return low <= least && most <= high && span(drawn) <= SLACK * span(wanted);
}

/** Both are linear through 0, choose their own ticks, and differ only in their range. */
function isElastic(...axes) {
  const isPlain = (axis) =>
    axis?.range?.[0] <= 0 && axis.range[1] > 0 && !axis.type && !axis.tickvals && !axis.dtick;
  const [first, second] = axes.map((axis) => JSON.stringify({ ...axis, range: 0 }));
  return axes.every(isPlain) && first === second;
}

function span({ range: [low, high] }) {
  return high - low;
}
