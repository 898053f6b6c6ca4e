// Draws the graph with a stage's marks, and lets a pointer or the keyboard select its nodes and edit its edges.

// Returns what a screen reader says for a node: its class, neighbours, marks and numbers.
function describeNode(graph, stage, node) {
  const neighbours = graph.names.filter((_, other) => hasEdge(graph, node, other));
  const marks = (stage?.node_marks ?? []).filter((mark) => mark.nodes.includes(node));
  const values = (stage?.values ?? []).filter(({ rows }) => rows[node]);
  return [
    `Node ${graph.names[node]}, ${graph.class_names[graph.classes[node]]}`,
    neighbours.length ? `neighbours ${neighbours.join(", ")}` : "no neighbours",
    ...marks.map((mark) => mark.label),
    ...values.map(({ label, rows }) => `${label} ${rows[node].join(", ")}`),
  ].join("; ");
}

// `onSelect` gets a node. `onEdge`, which a read-only graph lacks, gets two nodes whose edge is to be toggled.
function createGraphView(onSelect, onEdge) {
  const edgeLayer = svg("g");
  const markLayer = svg("g", { class: "wt-marks wt-result", "aria-hidden": true });
  const draggedEdge = svg("path", { class: "wt-dragged" });
  const nodes = RING.map((_, node) =>
    svg("g", {
      role: "radio",
      onclick: () => onSelect(node),
      onkeydown: (event) => moveSelection(event, node),
      onpointerdown: (event) => dragEdge(event, node),
    }),
  );
  const label = "The graph. Up and Down select a node, and Left and Right a stage.";
  const drawing = svg("svg", { role: "radiogroup", "aria-label": label }, edgeLayer, markLayer, draggedEdge, nodes);
  const frame = html("div", { class: "wt-frame" }, drawing);
  const legend = html("ul", { class: "wt-legend wt-result" });
  let shown;
  let ring;

  function moveSelection(event, node) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0, " ": 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const next = (node + step + nodes.length) % nodes.length;
    onSelect(next);
    nodes[next].focus();
  }

  // A finger scrolls the page instead, and edits edges with the buttons under the graph.
  function dragEdge(press, source) {
    if (!onEdge || press.pointerType === "touch" || press.button !== 0) return;
    const pointAt = (event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM().inverse());
    const drag = new AbortController();
    const move = (event) => draggedEdge.setAttribute("d", pathThrough([ring.points[source], pointAt(event)]));
    const release = (event) => {
      drag.abort();
      draggedEdge.removeAttribute("d");
      const target = ring.points.findIndex((point) => distance(point, pointAt(event)) < NODE_RADIUS + 6);
      if (event.type === "pointerup" && target >= 0 && target !== source) onEdge(source, target);
    };
    window.addEventListener("pointermove", move, drag);
    window.addEventListener("pointerup", release, drag);
    window.addEventListener("pointercancel", release, drag);
  }

  const drawEdges = whenChanged((edges, points) => {
    const lines = edges.map(([source, target]) =>
      svg("path", { class: "wt-edge", d: pathThrough(sampleCurve(curveBetween(points, source, target))) }),
    );
    setChildren(edgeLayer, lines);
  });

  const drawMarks = whenChanged((pairMarks, values, layout, names, node) => {
    const pairs = placePairs(pairMarks, layout.points, node);
    const weights = drawWeights(pairs, layout, names, node);
    setChildren(markLayer, drawPairs(pairs), weights, drawValues(values, layout, node));
  });

  const drawNodes = whenChanged((graph, stage, points, selected) => {
    nodes.forEach((element, node) => {
      const kinds = (stage?.node_marks ?? []).filter((mark) => mark.nodes.includes(node)).map((mark) => mark.kind);
      const attributes = {
        class: ["wt-node", ...kinds.map((kind) => `wt-node-${kind}`)].join(" "),
        transform: translation(points[node]),
        tabindex: node === selected ? 0 : -1,
        "aria-checked": node === selected,
        "aria-label": describeNode(graph, stage, node),
      };
      element.replaceChildren();
      fill(element, attributes, [
        svg("circle", { class: "wt-halo", r: 24 }),
        nodeShape(graph, node),
        kinds.map(nodeBadge),
      ]);
    });
  });

  function draw() {
    if (!shown || !frame.clientWidth) return;
    const { graph, stages, stage, node } = shown;
    const { width, height } = fitDrawing(drawing);
    ring = layOutRing(width, height, stages, stage);
    const pairMarks = stage?.pair_marks ?? [];
    const dropped = pairMarks.filter((mark) => mark.kind === "dropped").flatMap((mark) => mark.pairs);
    const kept = graph.edges.filter((edge) => !dropped.some(({ source, target }) => joins(edge, source, target)));
    drawEdges(kept, ring.points);
    drawMarks(pairMarks, stage?.values ?? [], ring, graph.names, node);
    drawNodes(graph, stage, ring.points, node);
  }

  const resizer = new ResizeObserver(draw);
  resizer.observe(frame);
  return {
    element: html("div", { class: "wt-graph" }, frame, legend),
    // `stage` is null for the bare graph, and `stages` are all those whose numbers need room.
    show: whenChanged((graph, stages, stage, node) => {
      shown = { graph, stages, stage, node };
      setChildren(legend, stage ? drawLegend(stage) : []);
      draw();
    }),
    destroy: () => resizer.disconnect(),
  };
}
