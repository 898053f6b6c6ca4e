// Draws a Plotly figure in place. Streamlit's own chart is rebuilt on every change, which flashes and loses the zoom.
// `flatten`, `saveSvg` and `saveCsv` come from chart_export.js.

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

// There a drag must scroll the page.
function onPhone() {
  return window.innerWidth <= 640;
}

// Heights are given for a 1280x720 projector, and grow on a larger screen.
function roominess() {
  return Math.max(1, Math.min(1 + (window.innerHeight - 720) / 560, window.innerWidth / 1180, 1.8));
}

async function draw(plot) {
  const Plotly = await loadPlotly(plot.latest.data.plotly);
  // A redraw during a drag would cut the zoom box short, so it waits for the pointer to lift.
  plot.behind = plot.held;
  if (plot.held || !plot.isConnected) return;
  const { data } = plot.latest;
  const text = getComputedStyle(plot).getPropertyValue("--st-text-color");
  const figure = inked(JSON.parse(data.figure), text);
  const { data: traces, layout } = hasWebGL() ? figure : flatten(figure);
  const narrowest = layout.meta?.narrowest ?? (layout.xaxis2?.domain[0] || layout.scene2 ? 640 : 0);
  plot.style.setProperty("--narrowest", `${narrowest}px`);
  const uirevision = `${data.revision} ${plot.resets}`;
  const modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8A8F9C", activecolor: text };
  // The page draws what is selected, so Plotly's own outline and dimming are dropped at every redraw.
  Object.assign(layout, { modebar, uirevision, selectionrevision: (plot.draws = (plot.draws ?? 0) + 1), selections: [] });
  Object.assign(layout, { height: plot.offsetHeight || data.height, dragmode: plot.tool ?? (onPhone() ? false : data.tool) });
  // uirevision alone loses the zoom of axes that are locked to one scale.
  if (plot.layout?.uirevision !== uirevision) plot.zoomed = new Set();
  for (const axis of plot.zoomed) {
    if (layout[axis] && plot.layout[axis]) Object.assign(layout[axis], { range: [...plot.layout[axis].range], autorange: false });
  }
  const button = (title, icon, click) => ({ name: title, title, icon: Plotly.Icons[icon], click });
  const selector = { lasso: ["lasso2d"], select: ["select2d"] }[data.tool] ?? [];
  await Plotly.react(plot, traces, layout, {
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [
      [...(layout.scene ? [] : [...selector, "zoom2d", "pan2d"]), button("Reset zoom", "home", resetZoom)],
      [button("Save as SVG", "camera", saveSvg), button("Save the data as CSV", "disk", saveCsv)],
    ],
    doubleClick: false,
    showTips: false,
  });
  if (!plot.listening) listen(plot);
}

function resetZoom(plot) {
  plot.resets = (plot.resets ?? 0) + 1;
  draw(plot);
}

function followZoom(plot, changes) {
  const mirrored = {};
  for (const [key, value] of Object.entries(changes)) {
    const [, kind, number, rest] = key.match(/^(xaxis|yaxis|scene)(\d*)\.(range\[.\]|camera)$/) ?? [];
    if (!kind) continue;
    if (kind !== "scene") plot.zoomed.add(kind + number);
    for (const other of plot.layout.meta?.linked ? Object.keys(plot.layout) : []) {
      if (other.startsWith(kind) && other !== kind + number) mirrored[`${other}.${rest}`] = value;
    }
  }
  if (!Object.keys(mirrored).length || plot.mirroring) return;
  plot.mirroring = true;
  window.Plotly.relayout(plot, mirrored).finally(() => (plot.mirroring = false));
}

function listen(plot) {
  const send = (name, value) => plot.latest.setTriggerValue(name, value);
  plot.listening = true;
  plot.on("plotly_doubleclick", () => resetZoom(plot));
  plot.on("plotly_relayout", (changes) => {
    plot.tool = changes.dragmode ?? plot.tool;
    followZoom(plot, changes);
  });
  plot.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (plot.latest.data.clickable && customdata != null) send("clicked", customdata);
  });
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
  const release = () => {
    plot.held = false;
    if (plot.behind) setTimeout(() => draw(plot), 50);
    plot.behind = false;
  };
  plot.addEventListener("pointerdown", () => (plot.held = true), true);
  window.addEventListener("pointerup", release, true);
  window.addEventListener("pointercancel", release, true);
  const resizer = new ResizeObserver(() => {
    if (plot.layout && plot.offsetWidth) window.Plotly.relayout(plot, { autosize: true });
  });
  resizer.observe(plot);
  plot.dispose = () => {
    window.removeEventListener("pointerup", release, true);
    window.removeEventListener("pointercancel", release, true);
    resizer.disconnect();
    window.Plotly?.purge(plot);
    plot.remove();
  };
  return plot;
}

export default function (component) {
  const { data, parentElement } = component;
  const plot = parentElement.querySelector(".gssl-chart") ?? create(parentElement);
  plot.style.height = `${Math.round(data.height * roominess())}px`;
  plot.ariaLabel = data.alt;
  plot.latest = component;
  draw(plot);
  return plot.dispose;
}
