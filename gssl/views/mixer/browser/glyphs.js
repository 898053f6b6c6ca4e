// Draws a signal's glyph. Most show one small tree, a node with two steps of neighbours, and light what the signal reads.

const TREE = [
  [[5, 16]],
  [[22, 8], [22, 24]],
  [[39, 3.5], [39, 12], [39, 20], [39, 28.5]],
];
const NODE_RADII = [4, 3.4, 2.7];

// Each of `nodes` is how brightly a level of the tree is lit. A `path` is drawn in the tree's place.
const GLYPHS = {
  own: { nodes: [1, 0, 0] },
  "one-step": { nodes: [0, 1, 0] },
  "two-steps": { nodes: [0, 0, 1] },
  smooth: { nodes: [1, 0.7, 0.4] },
  neighbours: { nodes: [0, 1, 0] },
  links: { nodes: [0, 0, 0], edges: true },
  topics: { path: "M7 8H37M7 16H27M7 24H17" },
  counts: { path: "M12 7V25M19 7V25M26 7V25M33 7V25M6 22L39 10" },
  interactions: { path: "M5 26H21L38 5" },
  embedding: { path: "M7 4V28L37 20V12ZM17 7V25M27 10V22" },
};
const OTHER_GLYPH = { path: "M5 16Q13 0 22 16T39 16" };
// A directed signal has only the first step, drawn longer and with arrowheads.
const DIRECTED = [[[5, 16]], [[38, 6], [38, 26]]];
const ARROWS = {
  out: "M11 14.2L32 7.8M26.5 6L32 7.8L28.4 12.3M11 17.8L32 24.2M26.5 26L32 24.2L28.4 19.7",
  in: "M33 7.5L14 12M17.8 7.8L14 12L19.4 13.8M33 24.5L14 20M17.8 24.2L14 20L19.4 18.2",
};

function branches(level) {
  return TREE[level].map((point, index) => `M${TREE[level - 1][index >> 1]}L${point}`).join("");
}

// A name such as "out-links" is drawn as "links" with arrows.
function glyphMarkup(name) {
  const [, direction, plain] = name.match(/^(?:(in|out)-)?(.*)$/);
  const { nodes, edges, path } = GLYPHS[plain] ?? OTHER_GLYPH;
  if (path) return `<path class="lit" d="${path}"/>`;
  const circles = (direction ? DIRECTED : TREE).flatMap((points, level) =>
    points.map(([x, y]) => {
      const circle = `<circle cx="${x}" cy="${y}" r="${NODE_RADII[level]}"`;
      return `${circle}/>${circle} class="lit" opacity="${nodes[level]}"/>`;
    }),
  );
  const firstStep = `<path class="${edges ? "lit" : ""}" d="${ARROWS[direction] ?? branches(1)}"/>`;
  return `${direction ? "" : `<path d="${branches(2)}"/>`}${firstStep}${circles.join("")}`;
}
