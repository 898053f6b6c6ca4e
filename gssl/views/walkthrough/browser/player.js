// Plays a walkthrough. player.py joins the files of this folder into one module, whose entry is `mount`.

const TRAIN = "train"; // in place of a stage's name

// The row of stages between Back and Next. `onChoose` gets a stage's name.
function createStepper(onChoose) {
  let names = [];
  let current = 0;
  const move = (step) => {
    if (names[current + step]) onChoose(names[current + step]);
  };
  const back = html("button", { type: "button", onclick: () => move(-1) }, "← Back");
  const next = html("button", { type: "button", class: "wt-primary", onclick: () => move(1) }, "Next →");
  const list = html("ol");
  const showSteps = whenChanged((steps) => {
    const items = steps.map(({ name, title }, index) => {
      const number = html("span", { class: "wt-number" }, name === TRAIN ? "▶\ufe0e" : String(index + 1));
      const attributes = {
        type: "button",
        title,
        "aria-label": title,
        "data-stage": name,
        onclick: () => onChoose(name),
      };
      return html("li", {}, html("button", attributes, number, html("span", { class: "wt-step-title" }, title)));
    });
    setChildren(list, items);
  });
  return {
    element: html("nav", { class: "wt-stepper", "aria-label": "Stages" }, back, list, next),
    move,
    show(steps, name) {
      showSteps(steps);
      names = steps.map((step) => step.name);
      current = names.indexOf(name);
      list
        .querySelectorAll("button")
        .forEach((button, index) => (button.ariaCurrent = index === current ? "step" : null));
      // A disabled button would lose the focus, and with it the arrow keys.
      back.ariaDisabled = current <= 0;
      next.ariaDisabled = current >= names.length - 1;
    },
  };
}

// Tells whether a key press is a bare Left or Right that the focused control has no use for.
function isStageKey(event) {
  const plain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
  const closedList = event.target.matches?.("[role=combobox][aria-expanded=false]");
  const hasOwnUse = event.target.matches?.("input, textarea, [role=menu] *") && !closedList;
  return plain && !hasOwnUse && ["ArrowLeft", "ArrowRight"].includes(event.key);
}

// Draws a player in `parent`, and returns an object with `update(data)` and `destroy()`.
//
// `data` holds `walkthrough` and optionally `training` (see schema.py) and the names of a `stage` and a `node`.
// Without `onAction` the player is compact and read-only. With it, it fills the page, reports all that the visitor does
// (see page.py), and needs `data.editing`: the `graph` to draw, the `key_setting` and its value `setting`, a `status`
// line, and whether the numbers are `stale`, that is, not yet those of this graph and setting.
export function mount(parent, firstData, onAction = null) {
  let data = {};
  const chosen = { stage: null, node: null };
  let shownNode = 0;
  const currentGraph = () => data.editing?.graph ?? data.walkthrough.graph;

  function choose(type, name) {
    chosen[type] = name;
    draw();
    onAction?.({ type, value: name });
  }

  // A stage suggests a node by its numbers, which would let an edit move the selection from under the visitor's hand.
  function edit(action) {
    if (!currentGraph().names.includes(chosen.node)) selectNode(shownNode);
    onAction(action);
  }

  const selectNode = (node) => choose("node", currentGraph().names[node]);
  const toggleEdge = (node, other) => edit({ type: "edge", node, other, value: !hasEdge(currentGraph(), node, other) });
  const stepper = createStepper((name) => choose("stage", name));
  const graphView = createGraphView(selectNode, onAction ? toggleEdge : null);
  const explanation = createExplanation();
  const trainingView = createTrainingView(selectNode);
  const editor = onAction ? createEditor(edit, toggleEdge) : null;
  const status = html("p", { class: "wt-status", role: "status" });
  const note = html("p", { class: "wt-setup" });
  const body = html(
    "div",
    { class: "wt-body" },
    graphView.element,
    editor?.element,
    explanation.element,
    trainingView.element,
    status,
  );
  const root = html("div", { class: `wt ${onAction ? "wt-full" : "wt-compact"}` }, stepper.element, body, note);

  function draw() {
    const { walkthrough, training, editing } = data;
    const graph = currentGraph();
    const stages = walkthrough?.stages ?? [];
    const canTrain = Boolean(editing || training);
    const isTraining = canTrain && chosen.stage === TRAIN;
    const stage = isTraining ? null : (stages.find(({ name }) => name === chosen.stage) ?? stages[0] ?? null);
    const node = graph.names.includes(chosen.node) ? graph.names.indexOf(chosen.node) : (stage?.focus ?? shownNode);
    shownNode = node;
    const steps = stages.map(({ name, title }) => ({ name, title }));
    if (canTrain && walkthrough) steps.push({ name: TRAIN, title: "Train" });

    root.classList.toggle("wt-trains", isTraining);
    root.dataset.stale = Boolean(editing?.stale);
    status.textContent = editing?.status ?? "";
    note.textContent = walkthrough?.note ?? "";
    explanation.element.hidden = !stage;
    // After an edit, the last training stays on the screen, faded and still, until the new one comes.
    if (training || !isTraining) trainingView.element.hidden = !isTraining;
    trainingView.element.inert = !training;
    stepper.show(steps, stage?.name ?? chosen.stage);
    editor?.show(editing, node);
    if (stage) explanation.show(walkthrough.graph, walkthrough.formula, stage, node);
    if (isTraining && training) trainingView.show(training, graph, node);
    else trainingView.stop();
    graphView.show(graph, isTraining ? [] : stages, stage, node);
  }

  // The visitor's own stage and node stay until the data asks for others than it did before.
  function update(next) {
    for (const type of ["stage", "node"]) {
      if (next[type] !== data[type]) chosen[type] = next[type];
    }
    data = next;
    draw();
  }

  const keys = new AbortController();
  const onKey = (event) => {
    if (!isStageKey(event)) return;
    event.preventDefault();
    stepper.move(event.key === "ArrowLeft" ? -1 : 1);
  };
  root.tabIndex = -1;
  // After a slider is dragged, the arrow keys should move through the stages again, and not move the slider.
  root.addEventListener("pointerup", ({ target }) => {
    if (target.matches("input")) root.focus({ preventScroll: true });
  });
  (onAction ? window : root).addEventListener("keydown", onKey, { capture: true, signal: keys.signal });
  parent.append(root);
  update(firstData);
  return {
    update,
    destroy() {
      keys.abort();
      [graphView, explanation, trainingView].forEach((view) => view.destroy());
      root.remove();
    },
  };
}
