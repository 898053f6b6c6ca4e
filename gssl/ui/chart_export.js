// Asks Python for a chart as PDF or SVG, saves its data as CSV, and draws it without WebGL where there is none.

const INK = "#22232E"; // the light theme's text colour
const ARRAY_TYPES = {
  f8: Float64Array,
  f4: Float32Array,
  i4: Int32Array,
  u4: Uint32Array,
  i2: Int16Array,
  u2: Uint16Array,
  i1: Int8Array,
  u1: Uint8Array,
};

function withTextColour(figure, colour) {
  figure.layout.font = { color: colour };
  for (const trace of figure.data) {
    if (trace.marker?.color === INK) trace.marker.color = colour;
    // Plotly would choose a label's colour as if its translucent bar lay on white.
    if (trace.type === "bar") Object.assign(trace, { textangle: 0, textfont: { color: colour, ...trace.textfont } });
  }
  return figure;
}

function decodeBytes(base64) {
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

// Returns a trace's values as a plain array. Plotly sends NumPy arrays as base64.
function decodeArray(values) {
  if (!values?.bdata) return values;
  return Array.from(new ARRAY_TYPES[values.dtype](decodeBytes(values.bdata).buffer));
}

function unitCrossProduct(a, b) {
  const product = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
  return product.map((value) => value / Math.hypot(...product));
}

// Projects a 3D trace onto the plane that its scene's camera faces, and gives it 2D axes in the scene's place.
function projectScene(trace, layout) {
  const scene = layout[trace.scene];
  const number = trace.scene.slice("scene".length);
  const [eye, up] = [scene.camera.eye, scene.camera.up].map(({ x, y, z }) => [x, y, z]);
  const [x, y, z] = [trace.x, trace.y, trace.z].map(decodeArray);
  const along = (axis) => x.map((_, i) => x[i] * axis[0] + y[i] * axis[1] + z[i] * axis[2]);
  const right = unitCrossProduct(up, eye);
  const top = unitCrossProduct(eye, right);
  Object.assign(trace, { x: along(right), y: along(top), xaxis: `x${number}`, yaxis: `y${number}` });
  layout[`xaxis${number}`] = { domain: scene.domain.x, visible: false };
  layout[`yaxis${number}`] = { domain: scene.domain.y, visible: false, scaleanchor: `x${number}` };
  if (trace.marker) trace.marker.size *= 1.6;
}

// Returns the figure with SVG points in place of WebGL ones.
function withoutWebGL({ data, layout }) {
  for (const trace of data) {
    if (trace.type === "scatter3d") projectScene(trace, layout);
    if (trace.type === "scatter3d" || trace.type === "scattergl") trace.type = "scatter";
  }
  for (const name of Object.keys(layout)) {
    if (name.startsWith("scene")) delete layout[name];
  }
  return { data, layout };
}

function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Python offers a file with several redraws in a row.
function downloadOnce({ token, name, base64 }) {
  window.gsslSaved ??= new Set();
  if (!window.gsslSaved.has(token)) download(name, decodeBytes(base64));
  window.gsslSaved.add(token);
}

// Asks for the chart as it is zoomed, turned and filtered by its legend. See gssl/figures/paper/job.py.
function requestFile(plot, kind, columns) {
  const request = { kind, columns, ranges: {}, cameras: {} };
  for (const name of plot.zoomedAxes) {
    const { camera, range } = plot._fullLayout[name] ?? {};
    if (camera) request.cameras[name] = [camera.eye, camera.up].map(({ x, y, z }) => [x, y, z]);
    else if (range) request.ranges[name] = range;
  }
  request.hidden = plot.data.flatMap(({ visible }, index) => (visible === "legendonly" ? [index] : []));
  plot.component.setTriggerValue("save", request);
}

// Opens the choice of file below the toolbar. A click elsewhere or Escape closes it.
function showSaveMenu(plot) {
  plot.saveMenu?.remove();
  const menu = Object.assign(document.createElement("div"), { popover: "auto", ariaLabel: "Save for a paper" });
  const { top, right } = plot.getBoundingClientRect();
  const inset = `${Math.min(Math.max(top + 30, 0), innerHeight - 160)}px ${Math.max(innerWidth - right, 4)}px auto auto`;
  menu.style.cssText = `inset: ${inset}; padding: 4px; border: 1px solid #8A8F9C66; border-radius: 8px;
    color: var(--st-text-color); background: var(--st-secondary-background-color)`;
  for (const kind of ["pdf", "svg"]) {
    for (const [columns, width] of [[1, "one column"], [2, "two columns"]]) {
      const choice = document.createElement("button");
      choice.textContent = `${kind.toUpperCase()}, ${width}`;
      choice.style.cssText = `display: block; width: 100%; padding: 6px 12px; border: 0; background: none;
        font: inherit; font-size: 14px; color: inherit; text-align: left; cursor: pointer`;
      choice.onclick = () => {
        menu.remove();
        requestFile(plot, kind, columns);
      };
      menu.append(choice);
    }
  }
  plot.after(menu);
  plot.saveMenu = menu;
  menu.showPopover();
  menu.firstChild.focus();
}

function withoutMarkup(value) {
  if (typeof value !== "string") return value;
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#37;": "%" };
  return value
    .replace(/<br>/g, " ")
    .replace(/<[^>]*>/g, "")
    .replace(/&(lt|gt|amp|#37);/g, (entity) => entities[entity]);
}

function csvCell(value) {
  if (typeof value === "string") {
    // A leading apostrophe keeps a spreadsheet from reading a name as a formula.
    const text = value.replace(/^(?=[=@\t\r]|[+-](?![\d.]+$))/, "'");
    return `"${text.replaceAll('"', '""')}"`;
  }
  if (value == null || Number.isNaN(value)) return "";
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return String(isFraction ? Number(value.toPrecision(7)) : value);
}

// Returns the columns of a trace that names none, as pairs of a title and the path of an attribute of the trace.
function defaultColumns(trace, layout) {
  const title = (letter) => {
    // Panels that share an axis give its title only once.
    const own = `${letter}axis${trace.xaxis?.slice(1) ?? ""}`;
    const axes = [own, ...Object.keys(layout).filter((key) => key.startsWith(`${letter}axis`))];
    return withoutMarkup(axes.map((key) => layout[key]?.title?.text).find(Boolean) ?? letter);
  };
  const errorBars = ["error_x", "error_y"].filter((key) => trace[key]);
  return [[title("x"), "x"], [title("y"), "y"], ...errorBars.map((key) => ["Standard deviation", `${key}.array`])];
}

function panelTitle(trace, layout) {
  const { columns, headings } = layout.meta?.panels ?? {};
  if (!columns) return "";
  const panel = panelIndex(trace.xaxis ?? trace.scene ?? "");
  return [headings[Math.floor(panel / columns)], layout.annotations[panel].text].filter(Boolean).join(" · ");
}

// Returns a Map from column name to cell for each point of a trace. See `csv_columns` in gssl/figures/theme.py.
function csvRecords(trace, layout) {
  const constants = [["Panel", panelTitle(trace, layout)], ["Series", trace.name]]
    .filter(([, text]) => text)
    .map(([name, text]) => [name, withoutMarkup(text)]);
  const attribute = (path) => decodeArray(path.split(".").reduce((parent, key) => parent[key], trace));
  const columns = (trace.meta?.columns ?? defaultColumns(trace, layout))
    .map(([name, cells]) => [name, typeof cells === "string" ? attribute(cells).map(withoutMarkup) : cells]);
  const firstColumn = columns[0]?.[1] ?? [];
  return firstColumn.map((_, i) => new Map([...constants, ...columns.map(([name, cells]) => [name, cells[i]])]));
}

function saveCsv(plot) {
  const { data, layout } = JSON.parse(plot.component.data.figure);
  const records = data.flatMap((trace) => csvRecords(trace, layout));
  const names = [...new Set(records.flatMap((record) => [...record.keys()]))];
  const rows = [names, ...records.map((record) => names.map((name) => record.get(name)))];
  download(`${plot.component.data.file}.csv`, rows.map((row) => row.map(csvCell).join(",") + "\n").join(""));
}
