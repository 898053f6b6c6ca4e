// Explains a stage beside the graph: its sentence, the formula, one node's arithmetic, and the method's source.

const PYTHON_TOKEN = /(#(?: .*|$)|\b(?:def|return|for|in|if|else|with|and|or|not|lambda|None)\b)/;

function drawFormula(rows, lit) {
  const isLit = (term) => lit.includes(term.name);
  const drawTerm = (term) =>
    html(isLit(term) ? "mark" : "span", { title: term.meaning || null }, withScripts(term.text));
  const meanings = new Set(
    rows
      .flat()
      .filter((term) => isLit(term) && term.meaning)
      .map((term) => term.meaning),
  );
  return [
    rows.map((row) => html("div", { class: "wt-formula-row" }, row.map(drawTerm))),
    rows.length ? html("p", { class: "wt-meaning" }, withScripts([...meanings].join(" · "))) : null,
  ];
}

// Keeps each vector on one line, and lets a long sum wrap between its terms.
function drawExpression(text) {
  const glued = text
    .replace(/(\d), /g, "$1,\u00a0")
    .replace(/ × /g, "\u00a0×\u00a0")
    .replace(/ ([+−]) /g, " $1\u00a0");
  return glued.split(/\^([\d.]+)/).map((part, index) => (index % 2 ? html("sup", {}, part) : part));
}

function drawLine({ note, symbol, expression, result }) {
  const parts = [
    symbol ? html("i", {}, withScripts(symbol)) : null,
    expression ? html("span", {}, drawExpression(expression)) : null,
    result ? html("b", {}, drawExpression(result)) : null,
  ].filter(Boolean);
  if (!parts.length) return html("li", {}, note);
  const equation = parts.flatMap((part, index) => (index ? [" =\u00a0", part] : [part]));
  return html("li", {}, note ? html("span", { class: "wt-note" }, note) : null, " ", html("span", {}, equation));
}

function drawArithmetic(graph, lines, node) {
  const heading = html(
    "h4",
    {},
    icon(nodeShape(graph, node)),
    `Node ${graph.names[node]}'s arithmetic`,
    html("small", {}, "Select any node"),
  );
  return lines.length ? [heading, html("ul", { tabindex: 0 }, lines.map(drawLine))] : [];
}

function drawSource(sources) {
  const drawToken = (token, index) => {
    if (index % 2 === 0) return token;
    return html("span", { class: token.startsWith("#") ? "wt-comment" : "wt-keyword" }, token);
  };
  return sources.map(({ file, first_line, text }, position) => [
    file === sources[position - 1]?.file ? null : html("h4", {}, file),
    text.split("\n").map((line, index) => {
      const indent = `padding-left: ${line.length - line.trimStart().length + 2}ch`;
      const code = html("code", { style: indent }, line.trimStart().split(PYTHON_TOKEN).map(drawToken));
      const kind = line.trimStart().startsWith("#") ? "wt-comment" : null;
      return html("div", { class: kind }, html("span", { "aria-hidden": true }, String(first_line + index)), code);
    }),
  ]);
}

function createExplanation() {
  const sentence = html("p", { class: "wt-sentence", "aria-live": "polite" });
  const formula = html("div", { class: "wt-formula", role: "group", "aria-label": "Formula" });
  const arithmetic = html("div", { class: "wt-arithmetic" });
  const source = html("div", { class: "wt-source", role: "group", "aria-label": "Source code", tabindex: 0 });
  const showSentence = whenChanged((title, text) => setChildren(sentence, html("b", {}, `${title}. `), text));
  const showSource = whenChanged((sources) => {
    setChildren(source, drawSource(sources));
    source.scrollTop = 0;
  });
  const element = html("div", { class: "wt-explanation wt-result" }, sentence, formula, arithmetic, source);

  // Takes the largest type in which all fits. Where even the usual size does not, the source loses its comments.
  function fit() {
    const overflows = (box) => box && box.scrollHeight > box.clientHeight + 1;
    for (const size of ["large", "usual", "terse"]) {
      element.dataset.size = size;
      if (![source, arithmetic.querySelector("ul")].some(overflows)) break;
    }
  }

  const resizer = new ResizeObserver(fit);
  resizer.observe(element);
  const show = whenChanged((graph, rows, stage, node) => {
    showSentence(stage.title, stage.text);
    setChildren(formula, drawFormula(rows, stage.terms));
    setChildren(arithmetic, drawArithmetic(graph, stage.arithmetic[node] ?? [], node));
    showSource(stage.source);
    fit();
  });
  return { element, show, destroy: () => resizer.disconnect() };
}
