// Fits a figure to its width: text wraps, panels keep clear of each other's labels, and crowded panels stack.
// It starts at `fitFigure`. Lengths are in pixels, and `measured` is what `measureLabels` found in the last render.

const LINE_HEIGHT = 20; // of a panel's title
const TITLE_SIZE = 15;
const LABEL_SIZE = 14;
const MIN_PANEL_WIDTH = { plot: 200, thumbnail: 135 };
const textContext = document.createElement("canvas").getContext("2d");

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function textWidth(markup, size) {
  const widths = markup.split(/<\/?b>/).map((part, index) => {
    textContext.font = `${index % 2 ? "bold " : ""}${size}px "Source Sans", sans-serif`;
    return textContext.measureText(withoutMarkup(part)).width;
  });
  return sum(widths);
}

// Splits markup at a separator or, without one, into characters. No tag or entity is cut.
function splitMarkup(markup, separator) {
  if (separator) return markup.split(new RegExp(`${separator}(?![^<]*>)`));
  return markup.match(/(<[^>]*>)*(&#?\w+;|.)(<\/[^>]*>)*/gu);
}

// Returns the markup with line breaks: at a middle dot if possible, else between words, else within one.
function wrapText(markup, width, size, separators = [" · ", " ", ""]) {
  if (markup.includes("<br>")) return markup.split("<br>").map((line) => wrapText(line, width, size)).join("<br>");
  if (!separators.length || textWidth(markup, size) <= Math.max(width, 40)) return markup;
  const [separator, ...finer] = separators;
  const [first, ...parts] = splitMarkup(markup, separator);
  const lines = [first];
  for (const part of parts) {
    const last = lines.pop();
    const joined = last + separator + part;
    if (textWidth(joined, size) <= width) lines.push(joined);
    else if (last.lastIndexOf("<b>") > last.lastIndexOf("</b>")) lines.push(`${last}</b>`, `<b>${part}`);
    else lines.push(last, part);
  }
  return lines.map((line) => wrapText(line, width, size, finer)).join("<br>");
}

function lineCount(markup) {
  return markup ? markup.split("<br>").length : 0;
}

// Plotly names the panels' axes x, x2, x3 and so on.
function axisSuffix(panel) {
  return panel ? String(panel + 1) : "";
}

function panelIndex(axisName) {
  return Number(axisName.replace(/\D/g, "") || 1) - 1;
}

// Returns the margins, and how far each panel's labels reach below it and to its left.
function measureLabels(plot) {
  const layout = plot._fullLayout;
  const box = plot.getBoundingClientRect();
  const reach = (axisName, distance) => {
    const labels = [...plot.querySelectorAll(`.${axisName}tick text, .${axisName}title`)];
    const boxes = labels.map((label) => label.getBoundingClientRect()).filter(({ width }) => width);
    return Math.round(Math.max(0, ...boxes.map(distance)));
  };
  const measured = { left: layout._size.l, right: layout._size.r, bottom: layout._size.b, below: [], beside: [] };
  for (let panel = 0; panel < (layout.meta?.panels?.count ?? 0); panel++) {
    const suffix = axisSuffix(panel);
    const xaxis = layout[`xaxis${suffix}`];
    const yaxis = layout[`yaxis${suffix}`];
    measured.below.push(reach(`x${suffix}`, (label) => label.bottom - box.top - yaxis._offset - yaxis._length));
    measured.beside.push(reach(`y${suffix}`, (label) => box.left + xaxis._offset - label.left));
  }
  return measured;
}

// Returns the panels' indices row by row. Rows that are too wide are `stacked` or, if they have headings, `transposed`.
function panelGrid(layout, width) {
  const { count, columns, headings } = layout.meta.panels;
  const hasNoTicks = layout.scene || layout.xaxis.visible === false || layout.xaxis.showticklabels === false;
  const minWidth = hasNoTicks && count > 2 ? MIN_PANEL_WIDTH.thumbnail : MIN_PANEL_WIDTH.plot;
  const maxColumns = Math.floor((width - (headings.length ? layout.margin.l : 0)) / minWidth);
  const grid = (perRow, panelAt) =>
    Array.from({ length: Math.ceil(count / perRow) }, (_, row) =>
      Array.from({ length: perRow }, (_, column) => panelAt(row, column)).filter((panel) => panel < count),
    );
  if (columns > maxColumns && headings.length) {
    return { rows: grid(headings.length, (row, column) => column * columns + row), transposed: true };
  }
  const rowsNeeded = Math.ceil(count / Math.max(maxColumns, 1));
  const perRow = columns <= maxColumns ? columns : Math.ceil(count / rowsNeeded);
  return { rows: grid(perRow, (row, column) => row * perRow + column), stacked: perRow < columns };
}

// Gives the y labels, which only the first panel of a row shows, to the panels that are first after stacking.
function moveSharedLabels(layout, rows) {
  if (!layout.yaxis) return;
  const { columns } = layout.meta.panels;
  const original = structuredClone(rows.flat().map((panel) => layout[`yaxis${axisSuffix(panel)}`]));
  for (const row of rows) {
    for (const [column, panel] of row.entries()) {
      const { title, showticklabels } = original[column === 0 ? panel - (panel % columns) : 1];
      Object.assign(layout[`yaxis${axisSuffix(panel)}`], { title, showticklabels });
    }
  }
}

// Returns the width of the plotting area, of one panel, and of the gap between two.
function panelWidths(layout, { rows }, width, measured) {
  const perRow = rows[0].length;
  const total = Math.max(width - (measured.left ?? layout.margin.l ?? 0) - (measured.right ?? 0), 60);
  const labelWidths = rows.flatMap((row) => row.slice(1)).map((panel) => measured.beside?.[panel] ?? 0);
  const gap = perRow > 1 ? Math.max(layout.meta.panels.gaps.column * total, Math.max(...labelWidths) + 10) : 0;
  return { total, gap, panel: (total - gap * (perRow - 1)) / perRow };
}

// Wraps the panels' titles. In a transposed grid, the first row's titles also take the headings.
function wrapPanelTitles(layout, { rows, transposed }, panelWidth, measured) {
  const { headings } = layout.meta.panels;
  for (const [row, panels] of rows.entries()) {
    for (const [column, panel] of panels.entries()) {
      const title = layout.annotations[panel];
      const heading = transposed && row === 0 ? `${headings[column].replace(/(?<!<\/b>)<br>/g, " ")}<br>` : "";
      // A long title that is alone in its row may start above the y labels.
      const startsEarly = rows[0].length === 1 && textWidth(title.text, TITLE_SIZE) > panelWidth;
      title.xshift = startsEarly ? -(measured.left ?? 0) : 0;
      title.yshift = title.xshift ? 6 : 0;
      title.text = wrapText(heading + title.text, panelWidth - title.xshift - 4, TITLE_SIZE);
    }
  }
}

// Returns the height of the figure, of its top margin, of one panel, and of the gaps between rows.
function panelHeights(layout, { rows, stacked, transposed }, panelWidth, measured) {
  const { count, columns, gaps } = layout.meta.panels;
  const rearranged = stacked || transposed;
  const titleLines = rows.map((row) => Math.max(...row.map((panel) => lineCount(layout.annotations[panel].text))));
  const above = titleLines.map((lines) => 8 + LINE_HEIGHT * lines);
  const below = rows.map((row) => Math.max(...row.map((panel) => measured.below?.[panel] ?? 0)));
  const minGap = rearranged ? 0 : gaps.row * 0.8 * layout.height;
  const rowGaps = rows.slice(1).map((_, row) => Math.max(below[row] + above[row + 1] + 8, minGap));
  const outside = above[0] + (measured.bottom ?? 0) + sum(rowGaps);
  let panel;
  if (!rearranged) {
    panel = Math.max((layout.height - outside) / rows.length, Math.min((0.5 * layout.height) / rows.length, 190));
  } else if (layout.scene || layout.yaxis.scaleanchor) {
    panel = Math.min(panelWidth, 280);
  } else {
    panel = Math.max(layout.height / Math.ceil(count / columns) - 100, 150);
  }
  return { figure: Math.round(outside + rows.length * panel), top: above[0], panel, rowGaps };
}

// Returns a stretch of pixels as a Plotly domain: its two ends as fractions of `total`.
function domain(start, length, total) {
  return [start, start + length].map((end) => Math.min(Math.max(Number((end / total).toFixed(3)), 0), 1));
}

// Places the panels with their titles and headings, and returns a panel's size. See `Panels` in gssl/figures/theme.py.
function arrangePanels(layout, width, measured) {
  const grid = panelGrid(layout, width);
  if (grid.stacked) moveSharedLabels(layout, grid.rows);
  if (grid.transposed) layout.margin.l = 4;
  if ((grid.stacked || grid.transposed) && layout.coloraxis) {
    Object.assign(layout.coloraxis.colorbar, { lenmode: "pixels", len: 220, y: 1, yanchor: "top" });
  }
  const widths = panelWidths(layout, grid, width, measured);
  wrapPanelTitles(layout, grid, widths.panel, measured);
  const heights = panelHeights(layout, grid, widths.panel, measured);
  layout.height = heights.figure;
  layout.margin.t = heights.top;

  const headings = layout.annotations.filter(({ name }) => name === "heading");
  const areaHeight = heights.figure - heights.top - (measured.bottom ?? 0);
  let top = areaHeight;
  for (const [row, panels] of grid.rows.entries()) {
    const y = domain(top - heights.panel, heights.panel, areaHeight);
    top -= heights.panel + heights.rowGaps[row];
    for (const [column, panel] of panels.entries()) {
      const x = domain(column * (widths.panel + widths.gap), widths.panel, widths.total);
      Object.assign(layout.annotations[panel], { x: x[0], y: y[1] });
      if (layout.scene) {
        layout[`scene${axisSuffix(panel)}`].domain = { x, y };
      } else {
        layout[`xaxis${axisSuffix(panel)}`].domain = x;
        layout[`yaxis${axisSuffix(panel)}`].domain = y;
      }
    }
    if (headings[row]) headings[row].y = (y[0] + y[1]) / 2;
  }
  if (grid.transposed) layout.annotations = layout.annotations.filter(({ name }) => name !== "heading");
  return { x: widths.panel, y: heights.panel };
}

// Wraps the axes' titles, and the names along a y axis where each has room for two lines.
function wrapAxes(layout, panelSize, width) {
  for (const [key, axis] of Object.entries(layout).filter(([key]) => /^[xy]axis/.test(key))) {
    const letter = key[0];
    if (axis.title?.text) axis.title.text = wrapText(axis.title.text, panelSize[letter] + 30, LABEL_SIZE);
    else axis.title = undefined; // even an empty title would take up room
    const names = axis.ticktext ?? axis.categoryarray;
    if (letter !== "y" || !names || panelSize.y / names.length < 30) continue;
    axis.tickvals ??= names;
    axis.ticktext = names.map((name) => wrapText(String(name), 0.33 * width, LABEL_SIZE));
  }
}

// Boxes are given by their centres.
function overlap(a, b) {
  return Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;
}

// Returns the four boxes that a point's label could take, the preferred first.
function labelBoxes({ x, y }, radius, labelWidth) {
  const size = { halfWidth: labelWidth / 2 + 1, halfHeight: 7 };
  return [
    { side: "middle right", x: x + size.halfWidth + radius, y, ...size },
    { side: "middle left", x: x - size.halfWidth - radius, y, ...size },
    { side: "top center", x, y: y + size.halfHeight + radius, ...size },
    { side: "bottom center", x, y: y - size.halfHeight - radius, ...size },
  ];
}

// Gives each label in turn the first side where it covers nothing. One that has none is left out, unless it is bold.
function placeLabels(trace, layout, panelSize) {
  const pixel = (letter, value) => {
    const [low, high] = layout[`${letter}axis`].range;
    return ((value - low) / (high - low)) * panelSize[letter];
  };
  const ys = decodeArray(trace.y);
  const points = decodeArray(trace.x).map((x, i) => ({ x: pixel("x", x), y: pixel("y", ys[i]) }));
  const taken = points.map((point) => ({ ...point, halfWidth: 3, halfHeight: 3 }));
  for (const note of layout.annotations) {
    note.text = wrapText(note.text, 0.4 * panelSize.x, note.font.size);
    const halfWidth = Math.max(...note.text.split("<br>").map((line) => textWidth(line, note.font.size))) / 2;
    const halfHeight = (LINE_HEIGHT * lineCount(note.text)) / 2;
    taken.push({ x: pixel("x", note.x) + halfWidth + 6, y: pixel("y", note.y) - halfHeight, halfWidth, halfHeight });
  }
  const isInside = (box) => box.x > box.halfWidth && box.x + box.halfWidth < panelSize.x;
  const isFree = (box) => isInside(box) && !taken.some((other) => overlap(box, other));
  const sides = points.map((point, i) => {
    const boxes = labelBoxes(point, trace.marker.size[i] / 2 + 3, textWidth(trace.text[i], trace.textfont.size));
    const fallback = trace.text[i].startsWith("<b>") ? boxes.find(({ side }) => side === "top center") : null;
    const box = boxes.find(isFree) ?? fallback;
    if (box) taken.push(box);
    return box?.side;
  });
  trace.text = trace.text.map((text, i) => (sides[i] ? text : ""));
  trace.textposition = sides.map((side) => side ?? "top center");
}

function fitFigure({ data, layout }, width, measured) {
  const panelSize = layout.meta?.panels?.count
    ? arrangePanels(layout, width, measured)
    : { x: width - (measured.left ?? 0) - (measured.right ?? 0), y: layout.height - (measured.bottom ?? 0) };
  wrapAxes(layout, panelSize, width);
  if (layout.title?.text) layout.title.text = wrapText(layout.title.text, 0.95 * width, TITLE_SIZE);
  for (const trace of data) {
    if (trace.name) trace.name = wrapText(trace.name, width - 60, LABEL_SIZE);
    // A label that starts at its bar's base runs on past a short bar, rather than off the chart's edge.
    if (trace.insidetextanchor === "start") Object.assign(trace, { textposition: "inside", constraintext: "none" });
    if (layout.meta?.placeLabels) placeLabels(trace, layout, panelSize);
  }
  return { data, layout };
}
