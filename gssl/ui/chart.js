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
  if (plot.held || !plot.isConnected) return;
  const { data } = plot.latest;
  const figure = JSON.parse(data.figure);
  const text = getComputedStyle(plot).getPropertyValue("--st-text-color");
  const modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8A8F9C", activecolor: text };
  const layout = { ...figure.layout, font: { color: text }, modebar, uirevision: data.revision, height: data.height };
  for (const trace of figure.data) {
    if (trace.type === "scattergl" && !hasWebGL()) trace.type = "scatter";
  }
  await Plotly.react(plot, figure.data, layout, {
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  });
  plot.removeAllListeners("plotly_click");
  plot.on("plotly_click", ({ points }) => {
    if (data.clickable && points[0].customdata !== undefined) plot.latest.setTriggerValue("clicked", points[0].customdata);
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
  plot.behind = plot.held;
  draw(plot);
  return plot.dispose;
}
