// A figure without WebGL or bitmaps, and its data as a table.

const INK = "#22232E";

function inked(figure, colour) {
  figure.layout.font = { color: colour };
  for (const trace of figure.data) {
    if (trace.marker?.color === INK) trace.marker.color = colour;
    // Plotly would choose a label's colour as if its translucent bar lay on white.
    if (trace.type === "bar") Object.assign(trace, { textangle: 0, textfont: { color: colour, ...trace.textfont } });
  }
  return figure;
}

// Plotly sends NumPy arrays as base64.
function numbers(values) {
  if (!values?.bdata) return values;
  const types = { f8: Float64Array, f4: Float32Array, i4: Int32Array, u4: Uint32Array, i2: Int16Array, u2: Uint16Array };
  const bytes = Uint8Array.from(atob(values.bdata), (letter) => letter.charCodeAt(0));
  return Array.from(new ({ ...types, i1: Int8Array, u1: Uint8Array }[values.dtype])(bytes.buffer));
}

function cross(a, b) {
  const product = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
  return product.map((value) => value / Math.hypot(...product));
}

// WebGL points become SVG ones, and a 3D scene becomes what its camera sees.
function flatten({ data, layout }) {
  for (const trace of data) {
    if (trace.type === "scatter3d") {
      const [number, scene] = [trace.scene.slice(5), layout[trace.scene]];
      const [eye, up] = [scene.camera.eye, scene.camera.up].map(({ x, y, z }) => [x, y, z]);
      const [x, y, z] = [trace.x, trace.y, trace.z].map(numbers);
      const along = (axis) => x.map((_, i) => x[i] * axis[0] + y[i] * axis[1] + z[i] * axis[2]);
      const right = cross(up, eye);
      Object.assign(trace, { x: along(right), y: along(cross(eye, right)), xaxis: `x${number}`, yaxis: `y${number}` });
      layout[`xaxis${number}`] = { domain: scene.domain.x, visible: false };
      layout[`yaxis${number}`] = { domain: scene.domain.y, visible: false, scaleanchor: `x${number}` };
      if (trace.marker) trace.marker.size *= 1.6;
    }
    if (trace.type === "scatter3d" || trace.type === "scattergl") trace.type = "scatter";
  }
  for (const name of Object.keys(layout)) {
    if (name.startsWith("scene")) delete layout[name];
  }
  return { data, layout };
}

function cells(heatmap) {
  return heatmap.z.flatMap((row, y) => row.map((z, x) => ({ x, y, z }))).filter(({ z }) => z !== null);
}

// Plotly paints a heatmap as a bitmap, so each cell becomes a bar.
function heatmapAsBars(trace) {
  const all = cells(trace);
  const marker = { color: all.map(({ z }) => z), coloraxis: "coloraxis", line: { width: 0 } };
  const places = { x: all.map(({ x }) => x), base: all.map(({ y }) => y - 0.48), y: all.map(() => 0.96), width: 0.96 };
  return { type: "bar", xaxis: trace.xaxis, yaxis: trace.yaxis, showlegend: false, marker, ...places };
}

function save(plot, extension, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: `${plot.latest.data.file}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// As it is zoomed and turned now, in dark ink whatever the theme.
async function saveSvg(plot) {
  const { data } = prepared(plot, INK);
  const figure = flatten({ data, layout: { ...structuredClone(plot.layout), font: { color: INK } } });
  figure.data = figure.data.map((trace) => (trace.type === "heatmap" ? heatmapAsBars(trace) : trace));
  const options = { format: "svg", width: plot.offsetWidth, height: plot.offsetHeight, imageDataOnly: true };
  save(plot, "svg", await window.Plotly.toImage(figure, options), "image/svg+xml");
}

function withoutMarkup(value) {
  if (typeof value !== "string") return value;
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#37;": "%" };
  return value.replace(/<br>/g, " ").replace(/<[^>]*>/g, "").replace(/&(lt|gt|amp|#37);/g, (name) => entities[name]);
}

// Keeps a spreadsheet from reading a name as a formula.
function csvCell(value) {
  if (typeof value === "string") return `"${value.replace(/^(?=[=@\t\r]|[+-](?![\d.]+$))/, "'").replaceAll('"', '""')}"`;
  if (value == null || Number.isNaN(value)) return "";
  return String(typeof value !== "number" || Number.isInteger(value) ? value : Number(value.toPrecision(7)));
}

// Panels that share an axis give its title only once.
function columnsByAxis(trace, layout) {
  const title = (letter) => {
    const axes = [`${letter}axis${trace.xaxis?.slice(1) ?? ""}`, ...Object.keys(layout).filter((key) => key.startsWith(`${letter}axis`))];
    return withoutMarkup(axes.map((key) => layout[key]?.title?.text).find(Boolean) ?? letter);
  };
  const spread = ["error_x", "error_y"].filter((key) => trace[key]).map((key) => ["Standard deviation", `${key}.array`]);
  return [[title("x"), "x"], [title("y"), "y"], ...spread];
}

// See `csv_columns` in gssl/figures/theme.py.
function records(trace, layout) {
  const { columns: across, headings } = layout.meta?.panels ?? {};
  const panel = Number((trace.xaxis ?? trace.scene ?? "").replace(/\D/g, "") || 1) - 1;
  const titles = across ? [headings[Math.floor(panel / across)], layout.annotations[panel].text] : [];
  const place = [["Panel", titles.filter(Boolean).join(" · ")], ["Series", trace.name]];
  const attribute = (path) => numbers(path.split(".").reduce((within, key) => within[key], trace)).map(withoutMarkup);
  const columns = (trace.meta?.columns ?? columnsByAxis(trace, layout))
    .map(([name, cells]) => [name, typeof cells === "string" ? attribute(cells) : cells]);
  const constants = place.filter(([, text]) => text).map(([name, text]) => [name, withoutMarkup(text)]);
  return (columns[0]?.[1] ?? []).map((_, i) => new Map([...constants, ...columns.map(([name, cells]) => [name, cells[i]])]));
}

function saveCsv(plot) {
  const { data, layout } = JSON.parse(plot.latest.data.figure);
  const all = data.flatMap((trace) => records(trace, layout));
  const names = [...new Set(all.flatMap((record) => [...record.keys()]))];
  const rows = [names, ...all.map((record) => names.map((name) => record.get(name)))];
  save(plot, "csv", rows.map((row) => row.map(csvCell).join(",") + "\n").join(""), "text/csv");
}
