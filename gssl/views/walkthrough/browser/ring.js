// Places the twelve nodes on a ring. Edges stay inside it and numbers outside, so no edge ever crosses a number.

const NODE_RADIUS = 21;
const VALUE_GAP = 27; // from a node's centre to its numbers
const CELL_HEIGHT = 20;
const DIGIT_WIDTH = 8;
const NARROWEST_RADIUS = 118; // a narrower ring has its vectors drawn as columns
const SQUEEZED_RADIUS = 90;
// Clockwise from the top, as shares of the two radii. Evenly spaced angles would leave less room for the top numbers.
const RIGHT_HALF = [
  [0.3, -1],
  [0.78, -0.65],
  [1, -0.235],
  [1, 0.235],
  [0.78, 0.65],
  [0.3, 1],
];
const RING = [...RIGHT_HALF, ...RIGHT_HALF.map(([x, y]) => [-x, -y])];

// Returns how many numbers a node has in `values`, and the width that the longest needs.
function measureValues(values) {
  const rows = values.rows.filter(Boolean);
  const lengths = rows.flat().map((value) => formatNumber(value, values.decimals).length);
  return { count: Math.max(0, ...rows.map((row) => row.length)), width: Math.max(3, ...lengths) * DIGIT_WIDTH + 2 };
}

// Returns the nodes' points around the origin. They leave room for any stage's numbers, so that no node moves,
// unless that would squeeze the ring on a phone.
function layOutRing(width, height, stages, stage) {
  const forAll = ringAround(width, height, stages, false);
  return stage && forAll.radiusX < SQUEEZED_RADIUS ? ringAround(width, height, [stage], forAll.inColumns) : forAll;
}

function ringAround(width, height, stages, needsColumns) {
  const sizes = stages.map((stage) => stage.values.map(measureValues));
  const radiusBeside = (widths) => width / 2 - VALUE_GAP - Math.max(0, ...widths) - 2;
  const besideRows = radiusBeside(sizes.flat().map((size) => size.count * size.width));
  const besideColumns = radiusBeside(sizes.map((stage) => stage.reduce((sum, size) => sum + size.width + 2, 0)));
  const inColumns = needsColumns || (besideRows < NARROWEST_RADIUS && besideColumns > besideRows);
  const longest = Math.max(0, ...sizes.flat().map((size) => size.count));
  const radiusY = height / 2 - Math.max(NODE_RADIUS + 7, inColumns ? (Math.max(longest, 3) * CELL_HEIGHT) / 2 + 1 : 0);
  const radiusX = Math.max(Math.min(inColumns ? besideColumns : besideRows, radiusY * 1.15), 66);
  return { inColumns, radiusX, points: RING.map(([x, y]) => ({ x: x * radiusX, y: y * radiusY })) };
}

function distance(first, second) {
  return Math.hypot(first.x - second.x, first.y - second.y);
}

// Returns a function from 0..1 to the points of the curve between two nodes. It bends inwards, clear of other nodes.
// A `lane` shifts it sideways, so that the arrows in the two directions lie apart.
function curveBetween(points, source, target, lane = 0) {
  const from = points[source];
  const to = points[target];
  if (source === target) return loopAt(from);
  const apart = Math.min(Math.abs(source - target), points.length - Math.abs(source - target));
  const pull = apart === 1 ? 0.8 : 0.5;
  const shift = lane / distance(from, to);
  const side = { x: (from.y - to.y) * shift, y: (to.x - from.x) * shift };
  const along = (axis, t) => {
    const control = (pull * (from[axis] + to[axis])) / 2;
    return (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * control + t ** 2 * to[axis] + side[axis];
  };
  return (t) => ({ x: along("x", t), y: along("y", t) });
}

function loopAt(point) {
  const inwards = Math.atan2(-point.y, -point.x);
  return (t) => {
    const reach = 46 * Math.sin(Math.PI * t);
    const angle = inwards + (t - 0.5) * 1.5;
    return { x: point.x + reach * Math.cos(angle), y: point.y + reach * Math.sin(angle) };
  };
}

// Returns points along a curve, without those within `margin` of its ends.
function sampleCurve(curve, margin = 0) {
  const count = Math.ceil(Math.max(distance(curve(0), curve(1)), 120) / 3);
  const samples = Array.from({ length: count + 1 }, (_, index) => curve(index / count));
  const kept = samples.filter((point) => Math.min(distance(point, curve(0)), distance(point, curve(1))) >= margin);
  return kept.length > 1 ? kept : [curve(0.45), curve(0.55)];
}

function pathThrough(points) {
  return `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
}

function translation({ x, y }) {
  return `translate(${x.toFixed(1)} ${y.toFixed(1)})`;
}
