// Draws the Start page's three panels once, and moves them among the shipped steps as the slider moves.
// `data` is a `Slider` (example.py) with what page.py adds. Each draw function returns a function that shows one step.

const SHAPES = ["M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0", "M0-1.3L1.2 .9H-1.2Z", "M-.9-.9H.9V.9H-.9Z"]; // one for each class
const CLASS_CENTRES = [[0, -96], [-92, 66], [92, 66]];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const PIXELS_PER_UNIT = 88; // of the projected features
const REPORT_AFTER_MS = 250;

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function moveTo(element, [x, y]) {
  element.style.translate = `${x}px ${y}px`;
}

function addShape(svg, label, size, attributes) {
  return add(svg, "path", { d: SHAPES[label], style: `scale: ${size}`, ...attributes });
}

function addNodes(svg, data) {
  return data.labels.map((label) => addShape(svg, label, 5, { class: "node", fill: data.colours[label] }));
}

function edgeShare(step) {
  return `${Math.round(100 * step.homophily)}% of edges stay within a class`;
}

// Each class fills a disc and the nodes never move, so that only the edges change.
function drawGraph(svg, data) {
  const placed = CLASS_CENTRES.map(() => 0);
  const points = data.labels.map((label) => {
    const rank = placed[label]++;
    const radius = 12.2 * Math.sqrt(rank + 0.5);
    const [x, y] = CLASS_CENTRES[label];
    return [x + radius * Math.cos(rank * GOLDEN_ANGLE), y + radius * Math.sin(rank * GOLDEN_ANGLE)];
  });
  function addEdge([source, target], attributes) {
    const [x1, y1] = points[source];
    const [x2, y2] = points[target];
    return add(svg, "line", { x1, y1, x2, y2, ...attributes });
  }
  const crossClass = data.cross_class.map((edge) => addEdge(edge, { class: "edge cross" }));
  const sameClass = data.same_class.map((edge) => addEdge(edge, { class: "edge", stroke: data.colours[data.labels[edge[0]]] }));
  addNodes(svg, data).forEach((node, index) => moveTo(node, points[index]));

  return (step) => {
    sameClass.forEach((edge, index) => edge.classList.toggle("absent", index >= step.same_class_edges));
    crossClass.forEach((edge, index) => edge.classList.toggle("absent", index < step.same_class_edges));
    svg.ariaLabel = `A graph of three classes, in which ${edgeShare(step)}`;
  };
}

function drawAverages(svg, data) {
  const toPixels = ([x, y]) => [PIXELS_PER_UNIT * x, -PIXELS_PER_UNIT * y - 10];
  const nodes = addNodes(svg, data);
  data.class_means.forEach((mean, label) => moveTo(addShape(svg, label, 15, { class: "class-mean" }), toPixels(mean)));
  svg.ariaLabel = "Each node, placed at the average of its neighbours' features";

  return (step) => nodes.forEach((node, index) => moveTo(node, toPixels(step.averages[index])));
}

// Homophily falls from left to right, as on the slider.
function drawAccuracy(svg, data) {
  const x = (homophily) => 68 + 308 * (1 - homophily);
  const y = (accuracy) => 252 - 300 * (accuracy - 0.25);
  const addRule = (accuracy, kind) => add(svg, "path", { class: kind, d: `M46 ${y(accuracy)}H398` });
  const addText = (text, left, top, anchor) => add(svg, "text", { x: left, y: top, "text-anchor": anchor }, text);
  for (const share of [0.25, 0.5, 0.75, 1]) {
    addRule(share, "grid");
    addText(`${100 * share}%`, 40, y(share) + 5, "end");
  }
  for (const homophily of [1, 0.75, 0.5, 0.25, 0]) addText(`${100 * homophily}%`, x(homophily), 273, "middle");
  addText("Edge homophily", x(0.5), 294, "middle");
  addRule(data.own_accuracy, "own");
  addText(`Own features: ${Math.round(100 * data.own_accuracy)}%`, 48, y(data.own_accuracy) + 19, "start");
  add(svg, "polyline", { class: "curve", points: data.steps.map((step) => [x(step.homophily), y(step.accuracy)]).join(" ") });
  const marker = add(svg, "g", { class: "marker" });
  add(marker, "circle", { r: 8 });
  const label = add(marker, "text", { y: -14, "text-anchor": "middle" });

  return (step, position) => {
    moveTo(marker, [x(step.homophily), y(step.accuracy)]);
    label.textContent = data.accuracy_labels[position];
    svg.ariaLabel = `Test accuracy by edge homophily. Here it is ${label.textContent}.`;
  };
}

// Draws the panels and connects the slider. Returns a function that takes the position which the URL holds.
function mount(root, data, report) {
  const input = root.querySelector("input");
  const panels = [
    drawGraph(root.querySelector(".graph"), data),
    drawAverages(root.querySelector(".averages"), data),
    drawAccuracy(root.querySelector(".accuracy"), data),
  ];
  let inUrl = null;
  let unconfirmed = false; // whether the server has yet to answer the last move; older answers must not undo it
  let timer;

  function show(position) {
    const step = data.steps[position];
    const [effect, reason] = data.effects[position];
    for (const showStep of panels) showStep(step, position);
    input.value = position;
    input.ariaValueText = `${edgeShare(step)}. ${effect} ${reason}`;
    root.querySelector("output").textContent = edgeShare(step);
    root.querySelector(".effect b").textContent = effect;
    root.querySelector(".effect span").textContent = reason;
  }

  input.max = data.steps.length - 1;
  input.oninput = () => {
    const position = input.valueAsNumber;
    show(position);
    unconfirmed = true;
    clearTimeout(timer);
    timer = setTimeout(() => {
      unconfirmed = position !== inUrl;
      if (root.isConnected) report(data.steps[position].homophily);
    }, REPORT_AFTER_MS);
  };

  return (position) => {
    inUrl = position;
    if (position === input.valueAsNumber) unconfirmed = false;
    if (!unconfirmed) show(position);
  };
}

export default function ({ data: { json }, parentElement, setTriggerValue }) {
  const data = JSON.parse(json);
  const root = parentElement.querySelector(".start");
  root.followUrl ??= mount(root, data, (homophily) => setTriggerValue("moved", homophily));
  root.followUrl(data.position);
  parentElement.host.ariaBusy = "false"; // as a chart says that it is drawn
}
