// Plays the frames of a training: each model's two-dimensional embedding, and a curve of how well the classes separate.

const FRAMES_PER_SECOND = 12;
const PLOT_SIZE = 300;
const PLOT_MARGIN = 24;
const CURVE = { width: 620, height: 130, left: 40, right: 130, top: 10, bottom: 22 };

function mix(first, second, share) {
  return first + (second - first) * share;
}

// Returns a frame's points on the plot, and the origin's. Both axes have one scale, which fits the frame.
function plotFrame({ points }) {
  const [across, up] = [0, 1].map((axis) => {
    const values = [0, ...points.map((point) => point[axis])];
    return { middle: (Math.min(...values) + Math.max(...values)) / 2, span: Math.max(...values) - Math.min(...values) };
  });
  const scale = (PLOT_SIZE - 2 * PLOT_MARGIN) / Math.max(across.span, up.span, 1e-6);
  const place = ([x, y]) => ({ x: (x - across.middle) * scale, y: (up.middle - y) * scale });
  return { points: points.map(place), origin: place([0, 0]), width: PLOT_SIZE / scale };
}

function createEmbeddingPlot(trace, index, graph, selected, onSelect) {
  const half = PLOT_SIZE / 2;
  const axes = svg("path", { class: "wt-axis" });
  const edges = svg("path", { class: "wt-plot-edges" });
  const scale = svg("text", { class: "wt-tick wt-end", x: half - 8, y: half - 8 });
  const nodes = graph.names.map((_, node) => {
    const halo = node === selected ? svg("circle", { class: "wt-halo", r: 25 }) : null;
    return svg("g", { class: "wt-point", onclick: () => onSelect(node) }, halo, nodeShape(graph, node));
  });
  const inFrontLast = [...nodes.filter((_, node) => node !== selected), nodes[selected]];
  const attributes = { viewBox: `${-half} ${-half} ${PLOT_SIZE} ${PLOT_SIZE}`, role: "img" };
  const plot = svg("svg", { ...attributes, "aria-label": `Embedding of ${trace.title}` }, axes, edges, scale, inFrontLast);
  const loss = html("small");
  const line = svg("path", { class: `wt-curve wt-trace-${index}`, d: "M0 0H34" });
  const sample = svg("svg", { class: "wt-line-icon", viewBox: "0 -8 34 16", "aria-hidden": true }, line);
  return {
    element: html("figure", {}, html("figcaption", {}, sample, html("b", {}, trace.title), loss), plot),
    // `position` counts frames, and may lie between two.
    show(position) {
      const frame = trace.frames[Math.floor(position)];
      const before = plotFrame(frame);
      const after = plotFrame(trace.frames[Math.ceil(position)]);
      const between = (from, to) => ({ x: mix(from.x, to.x, position % 1), y: mix(from.y, to.y, position % 1) });
      const points = before.points.map((point, node) => between(point, after.points[node]));
      const origin = between(before.origin, after.origin);
      axes.setAttribute("d", `M${-half} ${origin.y}H${half}M${origin.x} ${-half}V${half}`);
      edges.setAttribute("d", graph.edges.map((edge) => pathThrough(edge.map((node) => points[node]))).join(""));
      nodes.forEach((element, node) => element.setAttribute("transform", `${translation(points[node])} scale(0.7)`));
      scale.textContent = `${Number(before.width.toPrecision(2))} across`;
      loss.textContent = frame.loss == null ? "" : `loss ${formatNumber(frame.loss)}`;
    },
  };
}

// Draws each model's separation up to the frame `last`, with that of the raw features as a level line.
function drawCurves(training, last) {
  const { width, height, left, right, top, bottom } = CURVE;
  const all = training.traces.flatMap((trace) => trace.frames.map((frame) => frame.separation ?? 0));
  const lowest = Math.min(...all, training.feature_separation ?? 0) < -0.5 ? -1 : -0.5;
  const x = (step) => mix(left, width - right, step / training.steps);
  const y = (value) => mix(height - bottom, top, (value - lowest) / (1 - lowest));
  const level = (value, classes) => svg("path", { class: classes, d: `M${left} ${y(value)}H${width - right}` });
  const ticks = [lowest, 0, 1].map((value) => [
    level(value, "wt-axis"),
    svg("text", { class: "wt-tick wt-end", x: left - 6, y: y(value) + 4 }, formatNumber(value, 1)),
  ]);
  const steps = [0, training.steps].map((step) =>
    svg("text", { class: `wt-tick ${step ? "wt-end" : ""}`, x: x(step), y: height - 4 }, `step ${step}`),
  );
  const curves = training.traces.map((trace, index) => {
    const frames = trace.frames.slice(0, last + 1).filter((frame) => frame.separation != null);
    const points = frames.map((frame) => ({ x: x(frame.step), y: y(frame.separation) }));
    return points.length ? svg("path", { class: `wt-curve wt-trace-${index}`, d: pathThrough(points) }) : null;
  });
  const raw = training.feature_separation;
  if (raw == null) return [ticks, steps, curves];
  const rawLabel = svg("text", { class: "wt-tick", x: width - right + 6, y: y(raw) + 4 }, `raw features ${formatNumber(raw)}`);
  return [ticks, steps, level(raw, "wt-curve wt-raw"), rawLabel, curves];
}

function createTrainingView(onSelect) {
  let training = null;
  let plots = [];
  let position = 0;
  let playing = false;
  let request;
  const lastFrame = () => Math.min(...training.traces.map((trace) => trace.frames.length)) - 1;
  const complete = () => training.traces[0].frames.at(-1).step >= training.steps;
  const ended = () => complete() && position >= lastFrame();

  const sentence = html("p", { class: "wt-sentence", "aria-live": "polite" });
  const panels = html("div", { class: "wt-plots" });
  const measure = html("p", { class: "wt-measure" });
  const curves = svg("svg", { class: "wt-curves", role: "img" });
  const button = html("button", { type: "button", onclick: () => play(!playing, ended() ? 0 : position) });
  const scrubber = createSlider((frame) => play(false, frame));
  const controls = html("div", { class: "wt-playback" }, button, scrubber.element);
  const element = html("div", { class: "wt-training wt-result" }, sentence, panels, measure, curves, controls);
  const showSentence = whenChanged((text) => setChildren(sentence, html("b", {}, "Train. "), text));

  function draw() {
    const frame = Math.floor(position);
    const { step } = training.traces[0].frames[frame];
    const scores = training.traces.map(({ title, frames }) => {
      const { separation } = frames[frame];
      return `${title} ${separation == null ? "has none" : formatNumber(separation)}`;
    });
    plots.forEach((plot) => plot.show(position));
    showSentence(ended() ? training.text : "Each point is a node's two-dimensional embedding, so nothing is projected.");
    measure.textContent = curves.ariaLabel = `${training.measure}: ${scores.join(", ")}`;
    CURVE.width = Math.max((curves.clientWidth * 16) / parseFloat(getComputedStyle(curves).fontSize), 300);
    curves.setAttribute("viewBox", `0 0 ${CURVE.width} ${CURVE.height}`);
    setChildren(curves, drawCurves(training, frame));
    const label = ended() ? "Replay" : playing ? "Pause" : "Play";
    if (button.textContent !== label) button.textContent = label;
    scrubber.show({ label: "Step", help: "", position: frame, last: lastFrame(), text: `${step} of ${training.steps}` });
  }

  function play(wanted, from) {
    cancelAnimationFrame(request);
    playing = wanted;
    position = from;
    let previous = performance.now();
    const tick = () => {
      const now = performance.now();
      // A tab in the background gets no ticks, and goes on from where it was.
      if (playing) position = Math.min(position + Math.min(now - previous, 200) * (FRAMES_PER_SECOND / 1000), lastFrame());
      previous = now;
      playing &&= !ended();
      draw();
      if (playing) request = requestAnimationFrame(tick);
    };
    tick();
  }

  function stop() {
    cancelAnimationFrame(request);
    training = null;
  }

  // More frames of the same training go on from where it is, and another training starts from its first.
  function show(next, graph, node) {
    const beginning = ({ traces }) => JSON.stringify(traces.map((trace) => trace.frames.slice(0, lastFrame() + 1)));
    const continues = training && beginning(training) === beginning(next);
    training = next;
    plots = training.traces.map((trace, index) => createEmbeddingPlot(trace, index, graph, node, onSelect));
    setChildren(panels, plots.map((plot) => plot.element));
    if (continues) play(playing, position);
    else play(!matchMedia("(prefers-reduced-motion: reduce)").matches, 0);
  }

  return { element, show, stop };
}
