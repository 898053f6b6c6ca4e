// Connects the player to Streamlit. Each action is numbered, and is shown and sent until the server has applied it.
// Streamlit merges quick reruns, so a message with only the last action could lose the ones before it.

const RESEND_MILLISECONDS = 1500;
const REPLACEABLE = ["stage", "node", "homophily", "setting"]; // of two such actions in a row, the later one is enough

function withGraphEdit(graph, { type, node, other, value }) {
  if (type === "homophily") return { ...graph, homophily: value };
  let { classes, edges } = graph;
  if (type === "class") classes = classes.map((label, index) => (index === node ? value : label));
  if (type === "edge") edges = edges.filter((edge) => !joins(edge, node, other));
  if (type === "edge" && value) edges = [...edges, [node, other]];
  const within = edges.filter(([first, second]) => classes[first] === classes[second]);
  return { ...graph, classes, edges, homophily: edges.length ? within.length / edges.length : null };
}

// Returns the server's data as it will be after an action, as far as the browser can tell.
function withAction(data, action) {
  const { type, value } = action;
  const { editing } = data;
  if (type === "stage" && value === TRAIN && !data.training)
    return { ...data, stage: value, editing: { ...editing, stale: true } };
  if (type === "stage" || type === "node") return { ...data, [type]: value };
  if (type === "setting") {
    return { ...data, editing: { ...editing, setting: editing.key_setting?.options[action.position] } };
  }
  const stale = editing.stale || type !== "homophily";
  const training = stale ? null : data.training;
  return { ...data, training, editing: { ...editing, stale, graph: withGraphEdit(editing.graph, action) } };
}

function createConnection(parent, firstComponent) {
  let component = firstComponent;
  let pending = [];
  let lastId = 0;
  let sentId = 0;
  let timer;
  const editable = Boolean(component.data.editing);
  const player = mount(parent, component.data, editable ? act : null);

  // One message is under way at a time, since each new one would stop the server's work on the one before.
  function sync() {
    const { data } = component;
    pending = pending.filter((action) => action.id > data.editing.applied);
    player.update(pending.reduce(withAction, data));
    if (pending.some((action) => action.id <= sentId)) return;
    clearTimeout(timer);
    if (pending.length) send();
  }

  function send() {
    sentId = lastId;
    component.setStateValue("message", { actions: pending, sent: Date.now() });
    timer = setTimeout(send, RESEND_MILLISECONDS);
  }

  function act(action) {
    const last = pending.at(-1);
    if (last?.id > sentId && last.type === action.type && REPLACEABLE.includes(action.type)) pending.pop();
    lastId = Math.max(lastId, component.data.editing.applied) + 1;
    pending = [...pending, { ...action, id: lastId }];
    sync();
  }

  return {
    receive(next) {
      component = next;
      sync();
    },
    close() {
      clearTimeout(timer);
      player.destroy();
      delete parent.gsslPlayer;
    },
  };
}

// Streamlit calls this whenever the data or the theme changes, and calls its result when the player leaves the page.
export default function (component) {
  const parent = component.parentElement;
  if (parent.gsslPlayer) parent.gsslPlayer.receive(component);
  else parent.gsslPlayer = createConnection(parent, component);
  return parent.gsslPlayer.close;
}
