// The controls that edit the graph and the key setting. Each reports an action to `onAction`.

// A slider over the whole numbers from 0, with its label and its value in words.
function createSlider(onMove) {
  const name = html("span");
  const output = html("b");
  const input = html("input", { type: "range", min: 0, oninput: () => onMove(input.valueAsNumber) });
  const element = html("label", { class: "wt-slider" }, html("span", {}, name, ": ", output), input);
  return {
    element,
    show({ label, help, position, last, text }) {
      name.textContent = label;
      output.textContent = text;
      element.title = help;
      input.style.setProperty("--filled", `${(100 * position) / (last || 1)}%`);
      Object.assign(input, { max: last, value: position, disabled: last === 0, ariaLabel: label, ariaValueText: text });
    },
  };
}

function toggleButton(onclick, ...children) {
  return html("button", { type: "button", class: "wt-toggle", onclick }, children);
}

// A slider for a key setting whose values are numbers, and a row of buttons for one whose values are words.
function createSettingControl(onChoose) {
  const slider = createSlider(onChoose);
  const choices = html("div", { class: "wt-group wt-choices", role: "group" });
  const showChoices = whenChanged(({ label, help, options }) => {
    const buttons = options.map((option, position) => toggleButton(() => onChoose(position), String(option)));
    setChildren(choices, html("span", {}, label), html("div", {}, buttons));
    Object.assign(choices, { title: help, ariaLabel: label });
  });
  return {
    elements: [slider.element, choices],
    show(key, value) {
      slider.element.hidden = !key || typeof key.default !== "number";
      choices.hidden = !key || typeof key.default === "number";
      if (!key) return;
      const position = key.options.indexOf(value);
      slider.show({ ...key, position, last: key.options.length - 1, text: String(value) });
      showChoices(key);
      choices.querySelectorAll("button").forEach((button, index) => (button.ariaPressed = index === position));
    },
  };
}

function createEditor(onAction, onEdge) {
  let shown;
  const homophily = createSlider((within) => onAction({ type: "homophily", value: within / shown.graph.edges.length }));
  const setting = createSettingControl((position) =>
    onAction({ type: "setting", name: shown.key_setting.name, position }),
  );
  const classButtons = SHAPES.map((_, label) =>
    toggleButton(() => onAction({ type: "class", node: shown.node, value: label }), icon(classShape(label))),
  );
  const edgeButtons = RING.map((_, other) => toggleButton(() => onEdge(shown.node, other)));
  const classLabel = html("span");
  const edgeLabel = html("span");
  const edgeHint = html("small", {}, "or drag from node to node");
  const group = (kind, buttons, ...label) =>
    html("div", { class: `wt-group ${kind}` }, html("span", {}, label), html("div", {}, buttons));
  const reset = html("button", { type: "button", onclick: () => onAction({ type: "reset" }) }, "Reset");
  const element = html(
    "div",
    { class: "wt-editor", role: "group", "aria-label": "Edit the graph" },
    homophily.element,
    setting.elements,
    group("wt-classes", classButtons, classLabel),
    group("wt-edges", edgeButtons, edgeLabel, edgeHint),
    reset,
  );

  function show(editing, node) {
    shown = { ...editing, node };
    const { graph } = editing;
    const name = graph.names[node];
    homophily.show({
      label: "Homophily",
      help: "The share of edges that join two nodes of one class. Moving it rewires the graph.",
      position: Math.round(graph.homophily * graph.edges.length),
      last: graph.edges.length,
      text: graph.edges.length ? formatNumber(graph.homophily) : "needs an edge",
    });
    setting.show(editing.key_setting, editing.setting);
    classLabel.textContent = `Class of ${name}`;
    edgeLabel.textContent = `Edges of ${name}`;
    classButtons.forEach((button, label) => {
      button.ariaLabel = `Make ${name} a ${graph.class_names[label]}`;
      button.ariaPressed = graph.classes[node] === label;
    });
    edgeButtons.forEach((button, other) => {
      button.textContent = graph.names[other];
      button.ariaLabel = `Edge between ${name} and ${graph.names[other]}`;
      button.ariaPressed = hasEdge(graph, node, other);
      button.disabled = other === node;
    });
  }

  return { element, show };
}
