// Draws a handout's charts and walkthroughs, and switches between the states of each step's control.
// handout.html puts this after the chart component, whose `showChart` it calls.

const PRINT_WIDTH = 690; // in pixels, between the margins of A4 and of Letter

// Reverses `_packed` in handout.py.
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

async function runPackedPlotly() {
  const packed = document.getElementById("plotly").textContent;
  if (packed) document.head.append(Object.assign(document.createElement("script"), { text: await unpack(packed) }));
}

// A hidden chart has no width, and is drawn once it gets one.
async function addChart(figure) {
  const component = { data: JSON.parse(await unpack(figure.dataset.chart)), parentElement: figure };
  showChart(component);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => showChart(component));
}

function onChoice(step, callback) {
  const control = step.querySelector(".control");
  const chosen = () => Number(control?.querySelector(":checked").value ?? 0);
  control?.addEventListener("change", () => callback(chosen()));
  callback(chosen());
}

async function addWalkthrough(element) {
  const states = JSON.parse(await unpack(element.dataset.players));
  const player = window.mountPlayer(element, states[0]);
  if (states.length > 1) onChoice(element.closest(".step"), (choice) => player.update(states[choice]));
}

// Printing does not wait for a redraw, so the charts keep their layout and shrink to fit the paper.
function fitToPaper() {
  const width = document.querySelector("main").offsetWidth;
  document.body.style.setProperty("--screen-width", `${width}px`);
  document.body.style.setProperty("--print-zoom", Math.min(PRINT_WIDTH / width, 1));
}

window.gsslPlotly = runPackedPlotly();
window.gsslWebGL = false; // a page has few WebGL contexts, and SVG prints sharply
for (const step of document.querySelectorAll(".step")) {
  onChoice(step, (choice) => {
    for (const part of step.querySelectorAll("[data-choice]")) part.hidden = Number(part.dataset.choice) !== choice;
  });
}
document.querySelectorAll("[data-chart]").forEach(addChart);
document.querySelectorAll("[data-players]").forEach(addWalkthrough);
window.addEventListener("beforeprint", fitToPaper);
