// Draws the sections that sections.py words. Every text is set as text, so nothing of a user's is read as markup.

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function drawRow({ text, value, note, colour, bar, is_node: isNode }, select) {
  const row = element(isNode ? "button" : "div", "row");
  row.append(element("span", "text", text), element("span", "note", note), element("span", "value", value));
  row.title = [text, note, value].filter(Boolean).join(" · ");
  row.classList.toggle("coloured", Boolean(colour));
  if (colour) row.style.setProperty("--colour", colour);
  if (bar !== null) row.style.setProperty("--bar", `${100 * bar}%`);
  if (isNode) row.onclick = () => select(text);
  return row;
}

function drawSection({ title, sentence, rows, shown, busy }, select) {
  const section = element("section", busy ? "busy" : "");
  section.append(element("h4", "", title), element("p", "", sentence));
  const drawn = rows.map((row) => drawRow(row, select));
  // A button would take as much room as one row.
  const rest = drawn.length > shown + 1 ? drawn.splice(shown) : [];
  section.append(...drawn);
  if (rest.length) {
    const more = section.appendChild(element("details", ""));
    more.append(element("summary", "", shown ? `${rest.length} more` : `The ${rest.length} largest`), ...rest);
  }
  return section;
}

// Replaces only the sections that have changed, so that one which fills in undoes no click or scroll in the others.
function drawSections(parent, sections, select) {
  const before = new Map([...parent.children].map((child) => [child.drawnFrom, child]));
  const wanted = sections.map((section) => {
    const drawnFrom = JSON.stringify(section);
    return before.get(drawnFrom) ?? Object.assign(drawSection(section, select), { drawnFrom });
  });
  for (const child of [...parent.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

// Streamlit calls this whenever the data or the theme changes.
export default function ({ data: { json }, parentElement: root, setTriggerValue }) {
  const node = JSON.parse(json);
  const [panel, input, fold, close, own, sections] = root.querySelectorAll("aside, input, .fold, .close, .own, .sections");
  panel.report = setTriggerValue; // rows outlive this call
  const select = (id) => panel.report("node", id);
  const hadFocus = sections.contains(root.activeElement);

  drawSections(sections, node.sections, select);
  own.replaceChildren(drawRow(node.class));
  if (panel.nodeId !== node.id) {
    panel.nodeId = input.value = node.id;
    sections.scrollTop = 0;
    if (hadFocus) fold.focus(); // the row that had it is gone
  }
  input.onchange = () => select(input.value.trim());
  close.onclick = () => select("");
  fold.onclick = () => panel.report("fold", node.folded ? "open" : "folded");
  fold.ariaLabel = fold.title = node.folded ? "Unfold the inspector" : "Fold the inspector";
  fold.textContent = node.folded ? "+" : "–";
  panel.classList.toggle("folded", node.folded);
  // The page's own style sheet places the panel by this attribute.
  root.host.dataset.inspector = node.folded ? "folded" : "open";
  root.host.ariaBusy = String(node.sections.some(({ busy }) => busy));
}
