// Makes elements and the nodes' shapes. Text always goes in as text nodes, so that no plugin or URL can add markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function setChildren(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

// Returns a function that calls `draw` only when its arguments have changed, so that animations and scrolling go on.
function whenChanged(draw) {
  let drawn;
  return (...values) => {
    const wanted = JSON.stringify(values);
    if (wanted !== drawn) draw(...values);
    drawn = wanted;
  };
}

// Returns text as nodes, with `_x`, `_{xy}`, `^x` and `^{xy}` as subscripts and superscripts.
function withScripts(text) {
  return text.split(/([_^](?:\{[^}]*\}|.))/u).map((part, index) => {
    if (index % 2 === 0) return part;
    return html(part[0] === "_" ? "sub" : "sup", {}, withScripts(part.slice(1).replace(/^\{|\}$/g, "")));
  });
}

function formatNumber(value, decimals = 2) {
  return value
    .toFixed(decimals)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
}

// The classes are named after these shapes, which have about the same area.
const SHAPES = ["M-16 0a16 16 0 1 0 32 0a16 16 0 1 0 -32 0Z", "M-14.5 -14.5h29v29h-29Z", "M0 -21L19 12.5H-19Z"];

function classShape(label) {
  return svg("path", { class: `wt-shape wt-class-${label}`, d: SHAPES[label] });
}

// Returns a node's shape with its name inside, around the origin.
function nodeShape(graph, node) {
  return [classShape(graph.classes[node]), svg("text", { class: "wt-name", y: 6 }, graph.names[node])];
}

function icon(...children) {
  return svg("svg", { class: "wt-icon", viewBox: "-24 -24 48 48", "aria-hidden": true }, children);
}

function lineIcon(line) {
  return svg("svg", { class: "wt-line-icon", viewBox: "0 -8 34 16", "aria-hidden": true }, line);
}

// Puts an SVG's origin at its centre and returns its size. Its unit is a pixel, or more where the text is larger.
function fitDrawing(drawing) {
  const unit = parseFloat(getComputedStyle(drawing).fontSize) / 16;
  const box = drawing.getBoundingClientRect();
  const width = Math.max(box.width / unit, 100);
  const height = Math.max(box.height / unit, 100);
  drawing.setAttribute("viewBox", `${-width / 2} ${-height / 2} ${width} ${height}`);
  return { width, height };
}

function joins(edge, first, second) {
  return first !== second && edge.includes(first) && edge.includes(second);
}

function hasEdge(graph, first, second) {
  return graph.edges.some((edge) => joins(edge, first, second));
}
