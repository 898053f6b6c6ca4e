// Fits a figure to its width: text wraps, panels keep clear of each other's labels, and crowded panels stack.
// Lengths are in pixels. `measured` holds what the last drawing showed, so a figure may take a second pass to settle.

const LINE = 20; // of a panel's title
const NARROWEST = { plot: 200, thumbnail: 135 }; // of a panel
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(markup, size) {
  const parts = markup.split(/<\/?b>/).map((part, index) => {
    ruler.font = `${index % 2 ? "bold " : ""}${size}px "Source Sans", sans-serif`;
    return ruler.measureText(withoutMarkup(part)).width;
  });
  return parts.reduce((sum, width) => sum + width);
}

// Breaks at a middle dot if it can, else between words, else within one.
function wrapped(markup, width, size, separators = [" · ", " ", ""]) {
  if (markup.includes("<br>")) return markup.split("<br>").map((line) => wrapped(line, width, size)).join("<br>");
  if (!separators.length || textWidth(markup, size) <= Math.max(width, 40)) return markup;
  const [separator, ...finer] = separators;
  const pieces = separator ? markup.split(new RegExp(`${separator}(?![^<]*>)`)) : markup.match(/(<[^>]*>)*(&#?\w+;|.)(<\/[^>]*>)*/gu);
  const lines = [pieces.shift()];
  for (const piece of pieces) {
    const last = lines.pop();
    const inBold = last.lastIndexOf("<b>") > last.lastIndexOf("</b>");
    const joined = last + separator + piece;
    lines.push(...(textWidth(joined, size) <= width ? [joined] : inBold ? [`${last}</b>`, `<b>${piece}`] : [last, piece]));
  }
  return lines.map((line) => wrapped(line, width, size, finer)).join("<br>");
}

function lineCount(markup) {
  return markup ? markup.split("<br>").length : 0;
}

function suffix(panel) {
  return panel ? String(panel + 1) : "";
}

// The margins, and how far each panel's labels reach below it and to its left.
function measure(plot) {
  const { _size: margin, meta } = plot._fullLayout;
  const box = plot.getBoundingClientRect();
  const reach = (letter, number, beyond) => {
    const axis = plot._fullLayout[`${letter === "x" ? "y" : "x"}axis${number}`];
    const labels = [...plot.querySelectorAll(`.${letter}${number}tick text, .${letter}${number}title`)];
    const boxes = labels.map((label) => label.getBoundingClientRect()).filter(({ width }) => width);
    return Math.round(Math.max(0, ...boxes.map((label) => beyond(label, axis))));
  };
  const numbers = Array.from({ length: meta?.panels?.count ?? 0 }, (_, panel) => suffix(panel));
  return {
    left: margin.l,
    right: margin.r,
    bottom: margin.b,
    below: numbers.map((number) => reach("x", number, (label, y) => label.bottom - box.top - y._offset - y._length)),
    beside: numbers.map((number) => reach("y", number, (label, x) => box.left + x._offset - label.left)),
  };
}

// The panels' indices, row by row. Rows with headings turn into columns rather than break.
function arrangement(layout, width) {
  const { count, columns, headings } = layout.meta.panels;
  const bare = layout.scene || layout.xaxis.visible === false || layout.xaxis.showticklabels === false;
  const room = Math.floor((width - (headings.length ? layout.margin.l : 0)) / (bare && count > 2 ? NARROWEST.thumbnail : NARROWEST.plot));
  const rowsOf = (across, panel) => Array.from({ length: Math.ceil(count / across) }, (_, row) =>
    Array.from({ length: across }, (_, column) => panel(row, column)).filter((index) => index < count));
  if (columns > room && headings.length) return { rows: rowsOf(headings.length, (row, column) => column * columns + row), turned: true };
  const across = columns <= room ? columns : Math.ceil(count / Math.ceil(count / Math.max(room, 1)));
  return { rows: rowsOf(across, (row, column) => row * across + column), stacked: across < columns };
}

// A panel that comes to stand first in a row takes the y labels that only its old row's first had.
function moveSharedLabels(layout, rows) {
  const { columns } = layout.meta.panels;
  const given = structuredClone(rows.flat().map((panel) => layout[`yaxis${suffix(panel)}`]));
  for (const [column, panel] of layout.yaxis ? rows.flatMap((row) => [...row.entries()]) : []) {
    const { title, showticklabels } = given[column ? 1 : panel - (panel % columns)];
    Object.assign(layout[`yaxis${suffix(panel)}`], { title, showticklabels });
  }
}

// Sets the panels' places, titles and headings, and the figure's height. See `Panels` in gssl/figures/theme.py.
function arrangePanels(layout, width, measured) {
  const { count, columns, headings, gaps } = layout.meta.panels;
  const { rows, stacked, turned } = arrangement(layout, width);
  const titles = layout.annotations;
  if (stacked) moveSharedLabels(layout, rows);
  if (turned) layout.margin.l = 4;
  if ((stacked || turned) && layout.coloraxis) Object.assign(layout.coloraxis.colorbar, { lenmode: "pixels", len: 220, y: 1, yanchor: "top" });

  const across = rows[0].length;
  const inner = Math.max(width - (measured.left ?? layout.margin.l ?? 0) - (measured.right ?? 0), 60);
  const labelled = rows.flatMap((row) => row.slice(1)).map((panel) => measured.beside?.[panel] ?? 0);
  const gap = across > 1 ? Math.max(gaps.column * inner, Math.max(...labelled) + 10) : 0;
  const panelWidth = (inner - gap * (across - 1)) / across;
  for (const [row, panels] of rows.entries()) {
    for (const [column, panel] of panels.entries()) {
      const heading = turned && !row ? `${headings[column].replace(/(?<!<\/b>)<br>/g, " ")}<br>` : "";
      // A lone title may start above the y labels.
      const xshift = across === 1 && textWidth(titles[panel].text, 15) > panelWidth ? -(measured.left ?? 0) : 0;
      Object.assign(titles[panel], { xshift, yshift: xshift ? 6 : 0, text: wrapped(heading + titles[panel].text, panelWidth - xshift - 4, 15) });
    }
  }

  const above = rows.map((row) => 8 + LINE * Math.max(...row.map((panel) => lineCount(titles[panel].text))));
  const below = rows.map((row) => Math.max(...row.map((panel) => measured.below?.[panel] ?? 0)));
  const between = rows.slice(1).map((_, row) => Math.max(below[row] + above[row + 1] + 8, stacked || turned ? 0 : gaps.row * 0.8 * layout.height));
  const outside = above[0] + (measured.bottom ?? 0) + between.reduce((sum, space) => sum + space, 0);
  const square = layout.scene || layout.yaxis.scaleanchor;
  const givenHeight = layout.height / Math.ceil(count / columns) - 100;
  const least = stacked || turned ? (square ? Math.min(panelWidth, 280) : Math.max(givenHeight, 150)) : Math.min(0.5 * layout.height / rows.length, 190);
  const panelHeight = Math.max(least, stacked || turned ? 0 : (layout.height - outside) / rows.length);
  layout.height = Math.round(outside + rows.length * panelHeight);
  layout.margin.t = above[0];

  const span = (start, length, total) => [start, start + length].map((at) => Math.min(Math.max(Number((at / total).toFixed(3)), 0), 1));
  const tall = layout.height - above[0] - (measured.bottom ?? 0);
  let top = tall;
  for (const [row, panels] of rows.entries()) {
    const y = span(top - panelHeight, panelHeight, tall);
    top -= panelHeight + between[row];
    for (const [column, panel] of panels.entries()) {
      const x = span(column * (panelWidth + gap), panelWidth, inner);
      Object.assign(titles[panel], { x: x[0], y: y[1] });
      if (layout.scene) layout[`scene${suffix(panel)}`].domain = { x, y };
      else [layout[`xaxis${suffix(panel)}`].domain, layout[`yaxis${suffix(panel)}`].domain] = [x, y];
    }
    const heading = titles.filter(({ name }) => name === "heading")[row];
    if (heading) Object.assign(heading, { y: (y[0] + y[1]) / 2 });
  }
  if (turned) layout.annotations = titles.filter(({ name }) => name !== "heading");
  return { x: panelWidth, y: panelHeight };
}

function wrapAxes(layout, panel, width) {
  for (const [key, axis] of Object.entries(layout).filter(([key]) => /^[xy]axis/.test(key))) {
    // Even an empty title would take up room.
    axis.title = axis.title?.text ? { ...axis.title, text: wrapped(axis.title.text, panel[key[0]] + 30, 14) } : undefined;
    const names = key[0] === "y" && (axis.ticktext ?? axis.categoryarray);
    if (!names || panel.y / names.length < 30) continue;
    Object.assign(axis, { tickvals: axis.tickvals ?? names, ticktext: names.map((name) => wrapped(String(name), 0.33 * width, 14)) });
  }
}

// In order, each label takes the first side where it covers nothing. Where there is none it is left out.
function placeLabels(trace, layout, panel) {
  const pixel = (letter, value) => {
    const [low, high] = layout[`${letter}axis`].range;
    return ((value - low) / (high - low)) * panel[letter];
  };
  const ys = numbers(trace.y);
  const points = numbers(trace.x).map((x, i) => ({ x: pixel("x", x), y: pixel("y", ys[i]), wide: 3, high: 3 }));
  const notes = layout.annotations.map((note) => {
    note.text = wrapped(note.text, 0.4 * panel.x, note.font.size);
    const wide = Math.max(...note.text.split("<br>").map((line) => textWidth(line, note.font.size))) / 2;
    const high = (LINE * lineCount(note.text)) / 2;
    return { x: pixel("x", note.x) + wide + 6, y: pixel("y", note.y) - high, wide, high };
  });
  const taken = [...points, ...notes];
  const clear = (box) => box.x > box.wide && box.x + box.wide < panel.x &&
    taken.every(({ x, y, wide, high }) => Math.abs(x - box.x) >= wide + box.wide || Math.abs(y - box.y) >= high + box.high);
  const sides = points.map(({ x, y }, i) => {
    const [wide, high, radius] = [textWidth(trace.text[i], trace.textfont.size) / 2 + 1, 7, trace.marker.size[i] / 2 + 3];
    const offsets = { "middle right": [wide + radius, 0], "middle left": [-wide - radius, 0], "top center": [0, high + radius], "bottom center": [0, -high - radius] };
    const boxes = Object.entries(offsets).map(([side, [right, up]]) => ({ side, x: x + right, y: y + up, wide, high }));
    const found = boxes.find(clear) ?? (trace.text[i].startsWith("<b>") ? boxes[2] : null);
    if (found) taken.push(found);
    return found?.side;
  });
  trace.text = trace.text.map((text, i) => (sides[i] ? text : ""));
  trace.textposition = sides.map((side) => side ?? "top center");
}

function fit({ data, layout }, width, measured) {
  const whole = { x: width - (measured.left ?? 0) - (measured.right ?? 0), y: layout.height - (measured.bottom ?? 0) };
  const panel = layout.meta?.panels?.count ? arrangePanels(layout, width, measured) : whole;
  wrapAxes(layout, panel, width);
  if (layout.title?.text) layout.title.text = wrapped(layout.title.text, 0.95 * width, 15);
  for (const trace of data) {
    if (trace.name) trace.name = wrapped(trace.name, width - 60, 14);
    // A label that starts at its bar's base runs on past a short bar, rather than off the chart's edge.
    if (trace.insidetextanchor === "start") Object.assign(trace, { textposition: "inside", constraintext: "none" });
    if (layout.meta?.placeLabels) placeLabels(trace, layout, panel);
  }
  return { data, layout };
}
