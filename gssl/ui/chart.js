// Draws a Plotly figure in place. Streamlit's own chart is rebuilt on every change, which flashes and loses the zoom.
// It is joined with chart_export.js and chart_layout.js into one module.

function loadPlotly(address) {
  window.gsslPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.gsslPlotly;
}

function hasWebGL() {
  window.gsslWebGL ??= Boolean(document.createElement("canvas").getContext("webgl"));
  return window.gsslWebGL;
}

// There a drag scrolls the page, until a tool is chosen.
function onTouchScreen() {
  return matchMedia("(pointer: coarse)").matches;
}

// Heights are given for a 1280x720 projector, and grow on a larger screen.
function roominess() {
  return Math.max(1, Math.min(1 + (window.innerHeight - 720) / 560, window.innerWidth / 1180, 1.8));
}

// The figure as it is to be drawn: in `ink`, zoomed as the visitor left it, and fitted to the page.
function prepared(plot, ink) {
  const { data } = plot.latest;
  const figure = inked(JSON.parse(data.figure), ink);
  const { layout } = figure;
  // uirevision alone loses mirrored cameras, and the zoom of axes that are locked to one scale.
  layout.uirevision = `${data.revision} ${plot.resets}`;
  if (plot.layout?.uirevision !== layout.uirevision) plot.zoomed = new Set();
  for (const name of [...plot.zoomed].filter((name) => layout[name] && plot.layout[name])) {
    const { camera, range } = structuredClone(plot.layout[name]);
    Object.assign(layout[name], camera ? { camera } : { range, autorange: false });
  }
  Object.assign(layout, { width: plot.offsetWidth, height: Math.round(data.height * roominess()) });
  return fit(figure, layout.width, plot.measured);
}

// Plotly fails if a chart is redrawn or removed while it is still drawing. A step that fails holds up no later one.
function enqueue(plot, step) {
  plot.queue = (plot.queue ?? Promise.resolve()).then(step).catch(reportError);
}

function draw(plot) {
  plot.drawnWidth = plot.offsetWidth;
  if (!plot.waiting) enqueue(plot, () => settle(plot));
  plot.waiting = true;
}

async function settle(plot) {
  await Promise.all([loadPlotly(plot.latest.data.plotly), document.fonts.ready]);
  plot.waiting = false;
  const style = (name) => getComputedStyle(plot).getPropertyValue(`--st-${name}-color`);
  const outline = ({ data, layout }) => JSON.stringify([layout, layout.meta?.placeLabels && data]);
  let drawn;
  for (let pass = 0; pass < 4; pass++) {
    // A redraw during a drag would cut the zoom box short, so it waits for the pointer to lift.
    plot.behind = Boolean(plot.pressed);
    if (plot.pressed || !plot.offsetWidth) return;
    const figure = prepared(plot, style("text"));
    if (drawn === (drawn = outline(figure))) return;
    await render(plot, hasWebGL() ? figure : flatten(figure), style);
    plot.measured = measure(plot);
  }
}

async function render(plot, { data: traces, layout }, style) {
  const [{ data }, { Plotly }] = [plot.latest, window];
  plot.style.height = `${layout.height}px`;
  Object.assign(layout, {
    modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8A8F9C", activecolor: style("text") },
    hoverlabel: { bgcolor: style("secondary-background"), font: { color: style("text") } },
    dragmode: plot.tool ?? (onTouchScreen() ? false : data.tool),
    // The page draws what is selected, so Plotly's own outline and dimming are dropped at every redraw.
    selectionrevision: (plot.draws = (plot.draws ?? 0) + 1),
    selections: [],
  });
  // WebGL paints a translucent wall far too light on a dark page.
  for (const [, scene] of Object.entries(layout).filter(([key]) => key.startsWith("scene"))) {
    for (const wall of [scene.xaxis, scene.yaxis, scene.zaxis]) wall.backgroundcolor = style("secondary-background");
  }
  const button = (title, icon, click) => ({ name: title, title, icon: Plotly.Icons[icon], click });
  const selector = { lasso: ["lasso2d"], select: ["select2d"] }[data.tool] ?? [];
  await Plotly.react(plot, traces, layout, {
    displaylogo: false,
    displayModeBar: onTouchScreen() || "hover",
    showSendToCloud: false,
    modeBarButtons: [
      ...(layout.xaxis?.fixedrange ? [] : [[...(layout.scene ? [] : [...selector, "zoom2d", "pan2d"]), button("Reset zoom", "home", resetZoom)]]),
      [button("Save as SVG", "camera", saveSvg), button("Save the data as CSV", "disk", saveCsv)],
    ],
    doubleClick: false,
    showTips: false,
  });
  if (!plot.listening) listen(plot);
}

function resetZoom(plot) {
  plot.resets = (plot.resets ?? 0) + 1;
  if (onTouchScreen()) plot.tool = undefined;
  draw(plot);
}

function followZoom(plot, changes) {
  const mirrored = {};
  for (const [key, value] of Object.entries(changes)) {
    const [, kind, number, rest] = key.match(/^(xaxis|yaxis|scene)(\d*)\.(range\[.\]|camera)$/) ?? [];
    if (!kind) continue;
    plot.zoomed.add(kind + number);
    for (const other of plot.layout.meta?.linked ? Object.keys(plot.layout) : []) {
      if (other.startsWith(kind) && other !== kind + number) mirrored[`${other}.${rest}`] = value;
    }
  }
  if (!Object.keys(mirrored).length || plot.mirroring) return;
  plot.mirroring = true;
  window.Plotly.relayout(plot, mirrored).finally(() => (plot.mirroring = false));
}

// A drag, be it to turn the picture or to scroll the page, picks nothing.
function pick(plot, point) {
  const { data, setTriggerValue } = plot.latest;
  if (data.clickable && !plot.dragged && point?.customdata != null) setTriggerValue("clicked", point.customdata);
}

// A scene finds a finger's point only after the tap, and does not report a turn by finger.
function releaseScene(plot, { target, pointerType }) {
  const name = target.closest(".gl-container > div")?.id;
  const scene = plot._fullLayout?.[name]?._scene;
  if (!scene) return;
  if (pointerType === "mouse") pick(plot, plot.hovered);
  else if (plot.dragged) window.Plotly.relayout(plot, { [`${name}.camera`]: scene.getCamera() });
  else plot.tapped = true;
}

function listen(plot) {
  const send = (name, value) => plot.latest.setTriggerValue(name, value);
  plot.listening = true;
  plot.on("plotly_doubleclick", () => resetZoom(plot));
  plot.on("plotly_relayout", (changes) => {
    plot.tool = changes.dragmode ?? plot.tool;
    followZoom(plot, changes);
    if (plot.layout.meta?.placeLabels) draw(plot);
  });
  // In 3D, Plotly reports a click on every point that passes under a pressed pointer, so `releaseScene` decides.
  const point = ({ points }) => {
    if (plot.tapped) pick(plot, points[0]);
    Object.assign(plot, { hovered: points[0], tapped: false });
  };
  plot.on("plotly_click", (event) => (plot.layout.scene ? point(event) : pick(plot, event.points[0])));
  plot.on("plotly_hover", point);
  plot.on("plotly_unhover", () => (plot.hovered = null));
  plot.on("plotly_selected", (event) => {
    if (event?.lassoPoints) {
      send("selected", event.points.map((point) => point.customdata).filter((value) => value != null));
    } else if (event?.range) {
      const axis = Object.keys(event.range).find((name) => name.startsWith("x"));
      send("selected", [Number(axis.slice(1) || 1) - 1, ...event.range[axis]]);
    }
  });
}

function create(parent) {
  const plot = Object.assign(document.createElement("div"), { className: "gssl-chart", role: "img" });
  parent.append(plot);
  plot.measured = {};
  const press = (event) => Object.assign(plot, { pressed: event, dragged: false, tapped: false });
  const move = ({ clientX, clientY }) => {
    if (plot.pressed) plot.dragged ||= Math.hypot(clientX - plot.pressed.clientX, clientY - plot.pressed.clientY) > 8;
  };
  const release = (event) => {
    if (!plot.pressed) return;
    plot.dragged ||= event.type === "pointercancel";
    if (!plot.pressed.button) releaseScene(plot, plot.pressed);
    plot.pressed = null;
    if (plot.behind) setTimeout(() => draw(plot), 50);
    plot.behind = false;
  };
  plot.addEventListener("pointerdown", press, true);
  plot.addEventListener("pointermove", move, true);
  window.addEventListener("pointerup", release, true);
  window.addEventListener("pointercancel", release, true);
  const resizer = new ResizeObserver(() => {
    if (plot.offsetWidth !== plot.drawnWidth) draw(plot);
  });
  resizer.observe(plot);
  plot.dispose = () => {
    window.removeEventListener("pointerup", release, true);
    window.removeEventListener("pointercancel", release, true);
    resizer.disconnect();
    plot.remove();
    enqueue(plot, () => window.Plotly?.purge(plot));
  };
  return plot;
}

export default function (component) {
  const { data, parentElement } = component;
  const plot = parentElement.querySelector(".gssl-chart") ?? create(parentElement);
  plot.style.height ||= `${Math.round(data.height * roominess())}px`;
  plot.ariaLabel = data.alt;
  plot.latest = component;
  draw(plot);
  return plot.dispose;
}
