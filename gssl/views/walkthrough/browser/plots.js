// Draws one moment of a training: a model's embedding, and the curves of class separation.

const PLOT_MARGIN = 20;
const FOOTNOTE_HEIGHT = 16;
const CURVE_MARGIN = { left: 36, right: 118, top: 26, bottom: 20 };

function mix(first, second, share) {
  return first + (second - first) * share;
}

// Returns where a frame's points and the origin lie in a plot. Both axes have one scale, which fits the points.
function placeFrame({ points }, { width, height }) {
  const [across, up] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    const lowest = Math.min(...values);
    const highest = Math.max(...values);
    return { middle: (lowest + highest) / 2, span: Math.max(highest - lowest, 0.01) };
  });
  const scale = Math.min(
    (width - 2 * PLOT_MARGIN) / across.span,
    (height - 2 * PLOT_MARGIN - FOOTNOTE_HEIGHT) / up.span,
  );
  const place = ([x, y]) => ({ x: (x - across.middle) * scale, y: (up.middle - y) * scale - FOOTNOTE_HEIGHT / 2 });
  return { points: points.map(place), origin: place([0, 0]), scale };
}

function createEmbeddingPlot(trace, index, graph, selected, onSelect) {
  const axes = svg("path", { class: "wt-axis" });
  const edges = svg("path", { class: "wt-plot-edges" });
  const footnote = svg("text", { class: "wt-tick wt-end" });
  const nodes = graph.names.map((_, node) => {
    const halo = node === selected ? svg("circle", { class: "wt-halo", r: 25 }) : null;
    return svg("g", { class: "wt-point", onclick: () => onSelect(node) }, halo, nodeShape(graph, node));
  });
  const selectedLast = [...nodes.filter((_, node) => node !== selected), nodes[selected]];
  const plot = svg(
    "svg",
    { role: "img", "aria-label": `Embedding of ${trace.title}` },
    axes,
    edges,
    footnote,
    selectedLast,
  );
  const score = html("span", { class: "wt-score" });
  const sample = lineIcon(svg("path", { class: `wt-curve wt-trace-${index}`, d: "M0 0H34" }));
  const caption = html("figcaption", {}, html("b", {}, sample, trace.title), score);

  // `position` counts frames, and may lie between two.
  function show(position) {
    const frame = trace.frames[Math.floor(position)];
    score.textContent = frame.separation == null ? "" : `separation ${formatNumber(frame.separation)}`;

    const size = fitDrawing(plot);
    const right = size.width / 2;
    const bottom = size.height / 2;
    const before = placeFrame(frame, size);
    const after = placeFrame(trace.frames[Math.ceil(position)], size);
    const between = (from, to) => ({ x: mix(from.x, to.x, position % 1), y: mix(from.y, to.y, position % 1) });
    const points = before.points.map((point, node) => between(point, after.points[node]));
    const origin = between(before.origin, after.origin);
    axes.setAttribute("d", `M${-right} ${origin.y}H${right}M${origin.x} ${-bottom}V${bottom}`);
    edges.setAttribute("d", graph.edges.map((edge) => pathThrough(edge.map((node) => points[node]))).join(""));
    const shrunk = size.width < 250 ? 0.55 : 0.75;
    nodes.forEach((element, node) =>
      element.setAttribute("transform", `${translation(points[node])} scale(${shrunk})`),
    );
    const loss = frame.loss == null ? "" : `loss ${formatNumber(frame.loss)} · `;
    footnote.textContent = `${loss}${Number((size.width / before.scale).toPrecision(2))} units wide`;
    fill(footnote, { x: right - 6, y: bottom - 6 }, []);
  }

  return { element: html("figure", {}, caption, html("div", { class: "wt-frame" }, plot)), show };
}

// Draws each model's separation up to the frame `last`, with that of the raw features as a level line.
function drawCurves(drawing, training, last) {
  const { width, height } = fitDrawing(drawing);
  const left = CURVE_MARGIN.left - width / 2;
  const right = width / 2 - CURVE_MARGIN.right;
  const raw = training.feature_separation;
  const all = training.traces.flatMap((trace) => trace.frames.map((frame) => frame.separation ?? 0));
  const lowest = Math.min(...all, raw ?? 0, -0.2);
  const x = (step) => mix(left, right, step / training.steps);
  const y = (value) =>
    mix(height / 2 - CURVE_MARGIN.bottom, CURVE_MARGIN.top - height / 2, (value - lowest) / (1 - lowest));
  const level = (value, classes) => svg("path", { class: classes, d: `M${left} ${y(value)}H${right}` });
  const label = (text, across, up, classes = "") =>
    svg("text", { class: `wt-tick ${classes}`, x: across, y: up + 4 }, text);
  const curves = training.traces.map((trace, index) => {
    const frames = trace.frames.slice(0, last + 1).filter((frame) => frame.separation != null);
    const points = frames.map((frame) => ({ x: x(frame.step), y: y(frame.separation) }));
    return points.length ? svg("path", { class: `wt-curve wt-trace-${index}`, d: pathThrough(points) }) : null;
  });
  drawing.ariaLabel = `${training.measure} over the steps`;
  setChildren(
    drawing,
    svg("text", { x: -width / 2, y: 15 - height / 2 }, training.measure),
    [0, 1].map((value) => [level(value, "wt-axis"), label(String(value), left - 8, y(value), "wt-end")]),
    label("step 0", left, height / 2 - 9),
    label(`step ${training.steps}`, right, height / 2 - 9, "wt-end"),
    raw == null ? null : [level(raw, "wt-curve wt-raw"), label(`raw features ${formatNumber(raw)}`, right + 6, y(raw))],
    curves,
  );
}
