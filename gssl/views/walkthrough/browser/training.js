// Plays the frames of a training: each model's two-dimensional embedding, and a curve of how well the classes separate.

const FRAMES_PER_SECOND = 12;
const LONGEST_TICK_SECONDS = 0.2; // a tab in the background gets no ticks, and goes on from where it was

function createTrainingView(onSelect) {
  let training = null;
  let plots = [];
  let position = 0; // it counts frames, and may lie between two
  let playing = false;
  let request;
  const lastFrame = () => Math.min(...training.traces.map((trace) => trace.frames.length)) - 1;
  const ended = () => training.traces[0].frames[Math.floor(position)].step >= training.steps;

  const sentence = html("p", { class: "wt-sentence", "aria-live": "polite" });
  const panels = html("div", { class: "wt-plots" });
  const curves = svg("svg", { class: "wt-curves", role: "img" });
  const button = html("button", { type: "button", onclick: () => play(!playing, ended() ? 0 : position) });
  const scrubber = createSlider((step) => play(false, frameTowards(step)));
  const controls = html("div", { class: "wt-playback" }, button, scrubber.element);
  const element = html("div", { class: "wt-training wt-result", hidden: "" }, sentence, panels, curves, controls);
  const showSentence = whenChanged((text) => setChildren(sentence, html("b", {}, "Train. "), text));
  const showButton = whenChanged((label) => setChildren(button, label));
  const resizer = new ResizeObserver(draw);
  resizer.observe(panels);

  // Not every step has a frame. Rounding away from the current one lets an arrow key always reach the next.
  function frameTowards(step) {
    const steps = training.traces[0].frames.map((frame) => frame.step);
    if (step < steps[Math.floor(position)]) return steps.findLastIndex((other) => other <= step);
    return steps.findIndex((other) => other >= Math.min(step, steps.at(-1)));
  }

  function draw() {
    if (!training) return;
    const frame = Math.floor(position);
    const { step } = training.traces[0].frames[frame];
    if (ended()) showSentence(training.text);
    else if (frame === lastFrame()) showSentence("The next steps are being computed…");
    else showSentence("Each point is a node's embedding. It has two dimensions, so nothing is projected.");
    showButton(ended() ? "Replay" : playing ? "Pause" : "Play");
    scrubber.show({
      label: "Step",
      help: "",
      position: step,
      last: training.steps,
      text: `${step} of ${training.steps}`,
    });
    plots.forEach((plot) => plot.show(position));
    drawCurves(curves, training, frame);
  }

  function play(wanted, from) {
    cancelAnimationFrame(request);
    playing = wanted;
    position = from;
    let previous = performance.now();
    const tick = () => {
      const seconds = Math.min((performance.now() - previous) / 1000, LONGEST_TICK_SECONDS);
      previous = performance.now();
      if (playing) position = Math.min(position + seconds * FRAMES_PER_SECOND, lastFrame());
      if (ended()) playing = false;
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
  // With reduced motion the last frame is shown, until Replay is pressed.
  function show(next, graph, node) {
    const beginning = ({ traces }) => JSON.stringify(traces.map((trace) => trace.frames.slice(0, lastFrame() + 1)));
    const continues = training !== null && beginning(training) === beginning(next);
    const hasGrown = !continues || next.traces[0].frames.length > training.traces[0].frames.length;
    training = next;
    plots = training.traces.map((trace, index) => createEmbeddingPlot(trace, index, graph, node, onSelect));
    setChildren(
      panels,
      plots.map((plot) => plot.element),
    );
    if (hasGrown && matchMedia("(prefers-reduced-motion: reduce)").matches) play(false, lastFrame());
    else if (continues) play(playing, position);
    else play(true, 0);
  }

  function destroy() {
    stop();
    resizer.disconnect();
  }

  return { element, show, stop, destroy };
}
