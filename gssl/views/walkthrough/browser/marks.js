// Draws what a stage adds to the graph: arrows and other marked pairs, their weights, numbers, and the legend.

const LANE = 4;
const MANY_PAIRS = 14;
const WEIGHT_BOX = { width: 54, height: 19 };

function arrowhead(samples) {
  const tip = samples.at(-1);
  const before = samples.at(Math.max(-3, -samples.length));
  const degrees = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return svg("path", { class: "wt-head", d: "M3 0L-8 5V-5Z", transform: `${translation(tip)} rotate(${degrees})` });
}

function pairLine(mark, samples, weight) {
  const d = pathThrough(samples);
  const largest = Math.max(0.5, ...mark.pairs.map((pair) => Math.abs(pair.weight)));
  const width = weight == null ? 3.5 : 1.8 + (3.2 * Math.abs(weight)) / largest;
  const moves = mark.directed && mark.kind !== "dropped";
  const middle = samples[Math.floor(samples.length / 2)];
  const negativeAmongPositive = weight < 0 && mark.pairs.some((pair) => pair.weight > 0);
  return svg(
    "g",
    { class: `wt-pair wt-${mark.kind} ${negativeAmongPositive ? "wt-subtracted" : ""}` },
    svg("path", { class: "wt-line", d, style: `--width: ${width}px` }),
    mark.directed ? arrowhead(samples) : null,
    moves ? svg("path", { class: "wt-dot", d, pathLength: 1 }) : null,
    mark.kind === "dropped" ? svg("path", { d: "M-4 -4L4 4M4 -4L-4 4", transform: translation(middle) }) : null,
  );
}

// Returns the stage's pairs with their curves. `own` says that a pair leads to `node`, or touches it if undirected.
function placePairs(marks, points, node) {
  const isReversed = (mark, { source, target }) =>
    mark.directed && mark.pairs.some((other) => other.source === target && other.target === source);
  return marks.flatMap((mark) =>
    mark.pairs.map((pair) => {
      const { source, target, weight } = pair;
      // Two arrows between the same nodes share one line, unless they differ in kind.
      const needsLane = marks.some((other) => other !== mark && isReversed(other, pair));
      const margin = NODE_RADIUS + (target === node || source === node ? 5 : 1);
      const samples = sampleCurve(curveBetween(points, source, target, needsLane ? LANE : 0), margin);
      const own = target === node || (source === node && !mark.directed);
      return { mark, source, target, weight, samples, own };
    }),
  );
}

// The selected node's pairs stand out in front of the others, which fade if they are many.
function drawPairs(pairs) {
  const lines = (own) =>
    pairs.filter((pair) => pair.own === own).map(({ mark, samples, weight }) => pairLine(mark, samples, weight));
  return [svg("g", { class: pairs.length > MANY_PAIRS ? "wt-many-others" : "wt-others" }, lines(false)), lines(true)];
}

// Returns the places for a pair's weight, the best first: on its curve, and then ever nearer the ring's centre.
function weightSpots({ source, target, samples }, node) {
  const middle = samples[Math.floor(samples.length / 2)];
  const inwards = [8, 16, 24, 32, 44, 56, 72, 96].map((step) => {
    const scale = 1 - step / Math.hypot(middle.x, middle.y, 1);
    return { x: middle.x * scale, y: middle.y * scale };
  });
  if (source === target) return inwards;
  const towardsNode = source === node ? [...samples].reverse() : samples;
  return [...towardsNode.slice(Math.floor(samples.length * 0.3)), ...towardsNode, ...inwards];
}

// Prints the weights of the selected node's pairs with the other end's name, clear of all else that has text.
function drawWeights(pairs, { points, inColumns }, names, node) {
  const { width, height } = WEIGHT_BOX;
  const taken = points.map((point) => ({ ...point, across: width / 2 + NODE_RADIUS, up: height / 2 + NODE_RADIUS }));
  const numbersUp = height / 2 + CELL_HEIGHT * (inColumns ? 1.5 : 1);
  for (const { x, y } of points) {
    taken.push({ x: x + Math.sign(x) * (VALUE_GAP + 100), y, across: width / 2 + 100, up: numbersUp });
  }
  const clearance = (spot) => {
    const gaps = taken.map(({ x, y, across, up }) =>
      Math.max(Math.abs(spot.x - x) - across, Math.abs(spot.y - y) - up),
    );
    return Math.min(...gaps, 2);
  };
  const choice = ({ source, target, samples }) => (source === target ? 0 : samples.length);
  const weighted = pairs.filter((pair) => pair.own && pair.weight != null);
  weighted.sort((first, second) => choice(first) - choice(second));
  return weighted.map((pair) => {
    const spot = weightSpots(pair, node).reduce((best, other) => (clearance(other) > clearance(best) ? other : best));
    taken.push({ ...spot, across: width, up: height });
    const otherEnd = svg("tspan", {}, `${names[pair.source === node ? pair.target : pair.source]} `);
    return svg(
      "g",
      { class: `wt-weight wt-${pair.mark.kind}`, transform: translation(spot) },
      svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: height / 2 }),
      svg("text", { y: 5 }, otherEnd, formatNumber(pair.weight)),
    );
  });
}

// Draws each node's numbers outside the ring. A cell's tint grows with its number's size.
function drawValues(allValues, { points, inColumns }, selected) {
  const tables = allValues.map((values) => ({
    ...values,
    ...measureValues(values),
    largest: Math.max(1e-9, ...values.rows.filter(Boolean).flat().map(Math.abs)),
  }));
  return points.map((point, node) => {
    const shown = tables.filter((table) => table.rows[node]);
    const totalWidth = shown.reduce((sum, table) => sum + table.width + 2, -2);
    let columnLeft = point.x > 0 ? VALUE_GAP : -VALUE_GAP - totalWidth;
    const vectors = shown.map((table, position) => {
      const { width, count } = table;
      const rowLeft = point.x > 0 ? VALUE_GAP : -VALUE_GAP - count * width;
      const cells = table.rows[node].map((value, index) => {
        const x = inColumns ? columnLeft : rowLeft + index * width;
        const y = CELL_HEIGHT * (inColumns ? index - count / 2 : position - shown.length / 2);
        const tint = 0.07 + 0.4 * (value / table.largest) ** 2;
        return [
          svg("rect", { x, y, width: width - 1, height: CELL_HEIGHT - 1, rx: 3, "fill-opacity": tint }),
          svg("text", { x: x + width - 4, y: y + 15 }, formatNumber(value, table.decimals)),
        ];
      });
      columnLeft += width + 2;
      return svg("g", { class: `wt-vector wt-vector-${tables.indexOf(table)}` }, cells);
    });
    return svg("g", { class: node === selected ? "wt-own-values" : null, transform: translation(point) }, vectors);
  });
}

// Returns the badge of a kind of node mark, for those kinds that do not restyle the node itself.
function nodeBadge(kind) {
  const d = {
    labelled: "M-4 0L-1 3L4 -3",
    selected: "M0 -4V4M-3.5 -2L3.5 2M3.5 -2L-3.5 2",
  }[kind];
  if (!d) return null;
  return svg("g", { class: "wt-badge", transform: "translate(13 -14)" }, svg("circle", { r: 8 }), svg("path", { d }));
}

function drawLegend(stage) {
  const entry = (sample, ...text) => html("li", {}, sample, html("span", {}, text));
  const values = stage.values.map(({ symbol, label }, index) =>
    entry(html("b", { class: `wt-swatch wt-vector-${index}` }, withScripts(symbol)), label === symbol ? "" : label),
  );
  const nodes = stage.node_marks
    .filter((mark) => mark.nodes.length)
    .map(({ kind, label }) =>
      entry(icon(svg("g", { class: `wt-node-${kind}` }, nodeBadge(kind) ?? classShape(0))), label),
    );
  const pairs = stage.pair_marks
    .filter((mark) => mark.pairs.length)
    .map((mark) => {
      const samples = [2, 16, 30].map((x) => ({ x, y: 0 }));
      return entry(lineIcon(pairLine(mark, samples, null)), mark.label);
    });
  return [...values, ...nodes, ...pairs];
}
