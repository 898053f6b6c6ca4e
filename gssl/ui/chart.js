// Draws a Plotly figure in place. Streamlit's own chart is rebuilt on every change, which flashes and loses the zoom.
// chart.py joins this file with chart_export.js and chart_layout.js into one module. It starts at `export default`.
// `plot` is the chart's element, which also holds its state: see `createPlot`.

const MAX_LAYOUT_PASSES = 4;
const DRAG_PIXELS = 8;

function loadPlotly(address) {
  window.gsslPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onload: resolve, onerror: reject });
    document.head.append(script);
  });
  return window.gsslPlotly;
}

function hasWebGL() {
  window.gsslWebGL ??= Boolean(document.createElement("canvas").getContext("webgl"));
  return window.gsslWebGL;
}

function onTouchScreen() {
  return matchMedia("(pointer: coarse)").matches;
}

// Returns a height that was given for a 1280x720 projector, enlarged for a larger screen.
function scaledHeight(height) {
  const scale = Math.min(1 + (window.innerHeight - 720) / 560, window.innerWidth / 1180, 1.8);
  return Math.round(height * Math.max(scale, 1));
}

function themeColour(plot, name) {
  return getComputedStyle(plot).getPropertyValue(`--st-${name}-color`);
}

// Returns the latest figure, with its text in `textColour`, zoomed as the visitor left it and fitted to the page.
function currentFigure(plot, textColour) {
  const { data } = plot.component;
  const figure = withTextColour(JSON.parse(data.figure), textColour);
  const { layout } = figure;
  // uirevision alone loses mirrored cameras, and the zoom of axes that are locked to one scale.
  layout.uirevision = `${data.revision} ${plot.zoomResets}`;
  if (plot.layout?.uirevision !== layout.uirevision) plot.zoomedAxes.clear();
  for (const name of plot.zoomedAxes) {
    if (!layout[name] || !plot.layout[name]) continue;
    const { camera, range } = structuredClone(plot.layout[name]);
    Object.assign(layout[name], camera ? { camera } : { range, autorange: false });
  }
  layout.width = plot.offsetWidth;
  layout.height = scaledHeight(data.height);
  return fitFigure(figure, layout.width, plot.measured);
}

// Plotly fails if a chart is redrawn or removed while it is still drawing. A step that fails holds up no later one.
function enqueue(plot, step) {
  plot.queue = plot.queue.then(step).catch(reportError);
}

function requestDraw(plot) {
  plot.drawnWidth = plot.offsetWidth;
  plot.ariaBusy = "true";
  if (!plot.drawQueued) enqueue(plot, () => draw(plot));
  plot.drawQueued = true;
}

// Draws the figure, measures its labels and draws again, until the layout stops changing.
async function draw(plot) {
  await Promise.all([loadPlotly(plot.component.data.plotly), document.fonts.ready]);
  plot.drawQueued = false;
  let previousLayout;
  for (let pass = 0; pass < MAX_LAYOUT_PASSES && plot.offsetWidth; pass++) {
    // A redraw during a drag would cut the zoom box short.
    plot.drawOnRelease = Boolean(plot.press);
    if (plot.drawOnRelease) return;
    const figure = currentFigure(plot, themeColour(plot, "text"));
    const pointLabels = figure.layout.meta?.placeLabels ? figure.data : null;
    const layout = JSON.stringify([figure.layout, pointLabels]);
    if (layout === previousLayout) break;
    previousLayout = layout;
    await render(plot, hasWebGL() ? figure : withoutWebGL(figure));
    plot.measured = measureLabels(plot);
  }
  plot.ariaBusy = String(plot.drawQueued);
}

function toolbar(layout, tool) {
  const button = (title, icon, click) => ({ name: title, title, icon: window.Plotly.Icons[icon], click });
  const saving = [button("Save for a paper", "camera", showSaveMenu), button("Save the data as CSV", "disk", saveCsv)];
  if (layout.xaxis?.fixedrange) return [saving];
  const selecting = { lasso: ["lasso2d"], select: ["select2d"] }[tool] ?? [];
  const tools = layout.scene ? [] : [...selecting, "zoom2d", "pan2d"];
  return [[...tools, button("Reset zoom", "home", resetZoom)], saving];
}

async function render(plot, { data: traces, layout }) {
  const { tool } = plot.component.data;
  const text = themeColour(plot, "text");
  const background = themeColour(plot, "secondary-background");
  plot.style.height = `${layout.height}px`;
  plot.renders += 1;
  Object.assign(layout, {
    modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8A8F9C", activecolor: text },
    hoverlabel: { bgcolor: background, font: { color: text } },
    // On a touch screen a drag scrolls the page, until a tool is chosen.
    dragmode: plot.chosenTool ?? (onTouchScreen() ? false : tool),
    // The page draws what is selected, so Plotly's own outline and dimming are dropped at every redraw.
    selectionrevision: plot.renders,
    selections: [],
  });
  // WebGL paints a translucent wall far too light on a dark page.
  for (const [, scene] of Object.entries(layout).filter(([key]) => key.startsWith("scene"))) {
    for (const wall of [scene.xaxis, scene.yaxis, scene.zaxis]) wall.backgroundcolor = background;
  }
  await window.Plotly.react(plot, traces, layout, {
    displaylogo: false,
    displayModeBar: onTouchScreen() || "hover",
    showSendToCloud: false,
    modeBarButtons: toolbar(layout, tool),
    doubleClick: false,
    showTips: false,
  });
  if (!plot.hasPlotlyHandlers) addPlotlyHandlers(plot);
}

function resetZoom(plot) {
  plot.zoomResets += 1;
  if (onTouchScreen()) plot.chosenTool = null;
  requestDraw(plot);
}

// Notes which axes the visitor has zoomed, and gives linked panels the same zoom.
function followZoom(plot, changes) {
  const mirrored = {};
  for (const [key, value] of Object.entries(changes)) {
    const [, kind, number, attribute] = key.match(/^(xaxis|yaxis|scene)(\d*)\.(range\[.\]|camera)$/) ?? [];
    if (!kind) continue;
    plot.zoomedAxes.add(kind + number);
    if (!plot.layout.meta?.linked) continue;
    for (const other of Object.keys(plot.layout)) {
      if (other.startsWith(kind) && other !== kind + number) mirrored[`${other}.${attribute}`] = value;
    }
  }
  if (!Object.keys(mirrored).length || plot.mirroring) return;
  plot.mirroring = true;
  window.Plotly.relayout(plot, mirrored).finally(() => (plot.mirroring = false));
}

// Reports a clicked point to Python. A drag, be it to rotate a scene or to scroll the page, is no click.
function reportClick(plot, point) {
  const { data, setTriggerValue } = plot.component;
  if (data.clickable && !plot.dragged && point?.customdata != null) setTriggerValue("clicked", point.customdata);
}

// Reports a lasso as its points' `customdata`, and a brush as its panel's index and two x values.
function reportSelection(plot, event) {
  const { setTriggerValue } = plot.component;
  if (event?.lassoPoints) {
    setTriggerValue("selected", event.points.map((point) => point.customdata).filter((value) => value != null));
  } else if (event?.range) {
    const axis = Object.keys(event.range).find((name) => name.startsWith("x"));
    setTriggerValue("selected", [panelIndex(axis), ...event.range[axis]]);
  }
}

// Ends a press on a 3D scene, which finds a finger's point only after the tap and reports no rotation by finger.
function releaseScene(plot, { target, pointerType }) {
  const name = target.closest(".gl-container > div")?.id;
  const scene = plot._fullLayout?.[name]?._scene;
  if (!scene) return;
  if (pointerType === "mouse") reportClick(plot, plot.hovered);
  else if (plot.dragged) window.Plotly.relayout(plot, { [`${name}.camera`]: scene.getCamera() });
  else plot.tapped = true;
}

function addPlotlyHandlers(plot) {
  const hover = ({ points }) => {
    if (plot.tapped) reportClick(plot, points[0]);
    plot.hovered = points[0];
    plot.tapped = false;
  };
  plot.hasPlotlyHandlers = true;
  plot.on("plotly_hover", hover);
  plot.on("plotly_unhover", () => (plot.hovered = null));
  // In 3D, Plotly reports a click on every point that passes under a pressed pointer, so `releaseScene` decides.
  plot.on("plotly_click", (event) => (plot.layout.scene ? hover(event) : reportClick(plot, event.points[0])));
  plot.on("plotly_doubleclick", () => resetZoom(plot));
  plot.on("plotly_selected", (event) => reportSelection(plot, event));
  plot.on("plotly_relayout", (changes) => {
    plot.chosenTool = changes.dragmode ?? plot.chosenTool;
    followZoom(plot, changes);
    if (plot.layout.meta?.placeLabels) requestDraw(plot);
  });
}

// Follows each press until its release. `signal` removes the handlers.
function addPointerHandlers(plot, signal) {
  const press = (event) => Object.assign(plot, { press: event, dragged: false, tapped: false, secondClick: false });
  // Plotly times a double click by when it handles each press, and so misses one that a redraw interrupts.
  const countClicks = ({ detail, target }) => {
    plot.secondClick = detail === 2 && Boolean(target.closest(".draglayer"));
  };
  const move = ({ clientX, clientY }) => {
    if (!plot.press) return;
    plot.dragged ||= Math.hypot(clientX - plot.press.clientX, clientY - plot.press.clientY) > DRAG_PIXELS;
  };
  const release = (event) => {
    if (!plot.press) return;
    plot.dragged ||= event.type === "pointercancel";
    if (plot.press.button === 0) releaseScene(plot, plot.press);
    plot.press = null;
    // Plotly has yet to handle this release, and must do so before any redraw.
    if (plot.secondClick && !plot.dragged) setTimeout(() => resetZoom(plot));
    if (plot.drawOnRelease) setTimeout(() => requestDraw(plot), 50);
    plot.drawOnRelease = false;
  };
  const options = { capture: true, signal };
  plot.addEventListener("pointerdown", press, options);
  plot.addEventListener("mousedown", countClicks, options);
  // During a press, Plotly covers the whole window with an element of its own.
  window.addEventListener("pointermove", move, options);
  window.addEventListener("pointerup", release, options);
  window.addEventListener("pointercancel", release, options);
}

function createPlot(parent) {
  const plot = Object.assign(document.createElement("div"), {
    className: "gssl-chart",
    role: "img",
    component: null, // what Streamlit last passed: the data from chart.py, and `setTriggerValue`
    queue: Promise.resolve(),
    renders: 0,
    measured: {}, // by `measureLabels`, after the last render
    zoomedAxes: new Set(),
    zoomResets: 0,
    chosenTool: null, // in the toolbar
    press: null, // the pointerdown event, until the pointer lifts
    hovered: null, // the point under the pointer
    saveMenu: null,
  });
  parent.append(plot);
  const handlers = new AbortController();
  addPointerHandlers(plot, handlers.signal);
  const resizer = new ResizeObserver(() => {
    if (plot.offsetWidth !== plot.drawnWidth) requestDraw(plot);
  });
  resizer.observe(plot);
  plot.dispose = () => {
    handlers.abort();
    resizer.disconnect();
    plot.saveMenu?.remove();
    plot.remove();
    enqueue(plot, () => window.Plotly?.purge(plot));
  };
  return plot;
}

// Streamlit calls this whenever the data or the theme changes, and calls its result when the chart leaves the page.
export default function showChart(component) {
  const { data, parentElement } = component;
  const plot = parentElement.querySelector(".gssl-chart") ?? createPlot(parentElement);
  plot.style.height ||= `${scaledHeight(data.height)}px`;
  plot.ariaLabel = data.alt;
  plot.component = component;
  if (data.saved) downloadOnce(data.saved);
  requestDraw(plot);
  return plot.dispose;
}
