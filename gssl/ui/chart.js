// Draws a Plotly figure in place. Streamlit's own chart is rebuilt on every change, which flashes and loses the zoom.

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

async function draw(plot) {
  const Plotly = await loadPlotly(plot.latest.data.plotly);
  // A redraw during a drag would cut the zoom box short, so it waits for the pointer to lift.
  plot.behind = plot.held;
  if (plot.held || !plot.isConnected) return;
  const { data } = plot.latest;
  const figure = JSON.parse(data.figure);
  const text = getComputedStyle(plot).getPropertyValue("--st-text-color");
  const uirevision = `${data.revision} ${plot.resets}`;
  const modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8A8F9C", activecolor: text };
  const layout = { ...figure.layout, font: { color: text }, modebar, uirevision, height: data.height };
  for (const trace of figure.data) {
    if (trace.type === "scattergl" && !hasWebGL()) trace.type = "scatter";
  }
  // uirevision alone loses the zoom of axes that are locked to one scale.
  if (plot.layout?.uirevision !== uirevision) plot.zoomed = new Set();
  for (const axis of plot.zoomed) {
    if (layout[axis]) Object.assign(layout[axis], { range: [...plot.layout[axis].range], autorange: false });
  }
  const reset = { name: "reset", title: "Reset zoom", icon: Plotly.Icons.home, click: resetZoom };
  await Plotly.react(plot, figure.data, layout, {
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [["zoom2d", "pan2d", reset, "toImage"]],
    doubleClick: false,
    showTips: false,
  });
  if (!plot.listening) listen(plot);
}

function resetZoom(plot) {
  plot.resets = (plot.resets ?? 0) + 1;
  draw(plot);
}

function listen(plot) {
  plot.listening = true;
  plot.on("plotly_doubleclick", () => resetZoom(plot));
  plot.on("plotly_relayout", (changes) => {
    for (const key of Object.keys(changes)) {
      if (key.endsWith(".range[0]")) plot.zoomed.add(key.split(".")[0]);
    }
  });
  plot.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (plot.latest.data.clickable && customdata !== undefined) plot.latest.setTriggerValue("clicked", customdata);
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
  plot.style.height = `${data.height}px`;
  plot.ariaLabel = data.alt;
  plot.latest = component;
  draw(plot);
  return plot.dispose;
}
