// Connects the sliders and the pictures to Streamlit. sliders.py joins this folder's scripts into one module.
// One message is under way at a time, and holds the latest move. Until it is answered, the sliders ignore the server.

const STEPS_PER_DECADE = 12;
const RESEND_MILLISECONDS = 1500; // Streamlit may merge a message's rerun with another, and lose it

function fromTemplate(root, name) {
  return root.querySelector(`.${name}-template`).content.firstElementChild.cloneNode(true);
}

// Changes a text only if it differs, since a screen reader would read it again.
function setText(parent, selector, text) {
  const element = parent.querySelector(selector);
  if (element.textContent !== text) element.textContent = text;
}

class Mixer {
  constructor(root) {
    Object.assign(this, { root, rows: new Map(), figures: [], weights: {}, waiting: null, sent: null });
    root.querySelector(".reset").onclick = () => this.choose(this.data.default);
    root.querySelector(".save").onclick = () => this.send({ save: true });
  }

  // A slider is off at its left end, and logarithmic from there.
  position(weight) {
    return weight ? 1 + STEPS_PER_DECADE * Math.log10(weight / this.data.range[0]) : 0;
  }

  weight(position) {
    return position && Number((this.data.range[0] * 10 ** ((position - 1) / STEPS_PER_DECADE)).toPrecision(2));
  }

  receive(data, report) {
    Object.assign(this, { data, report });
    if (this.sent?.id === data.answered && !data.stale) {
      this.sent = null;
      this.flush();
    }
    this.showSignals();
    // While a job runs, the server repeats the mix before, which must not pull the sliders back.
    if (!this.sent && !(data.stale && this.figures.length)) this.moveSliders(data.weights);
    this.showPictures();
  }

  send(message) {
    this.waiting = { ...this.waiting, ...message };
    if (!this.sent) this.flush();
    if ("mix" in message) this.showPictures();
  }

  flush() {
    clearTimeout(this.timer);
    if (this.waiting) this.sent = { ...this.sent, ...this.waiting, id: `${Date.now()} ${Math.random()}` };
    const unanswered = this.sent && this.sent.id !== this.data.answered;
    this.waiting = null;
    if (unanswered) this.report(this.sent);
    if (this.sent) this.timer = setTimeout(() => this.flush(), RESEND_MILLISECONDS);
  }

  choose(weights) {
    this.moveSliders(weights);
    this.sendWeights();
  }

  sendWeights() {
    const on = [...this.rows.keys()].filter((name) => this.weights[name]);
    this.send({ mix: on.map((name) => `${name}:${this.weights[name]}`).join(",") || "none" });
  }

  showSignals() {
    const { signals } = this.data;
    if (JSON.stringify(signals) === this.shownSignals) return;
    this.shownSignals = JSON.stringify(signals);
    this.rows = new Map(signals.map((signal) => [signal.name, this.signalRow(signal)]));
    this.root.querySelector(".signals").replaceChildren(...this.rows.values());
    this.root.querySelector(".mixer").style.setProperty("--signals", signals.length);
    for (const name of this.rows.keys()) this.showWeight(name);
  }

  signalRow({ name, title, description, only }) {
    const row = fromTemplate(this.root, "signal");
    const [glyph, input] = row.querySelectorAll("button, input");
    row.querySelector("svg").innerHTML = glyphMarkup(name);
    setText(row, "b", title);
    setText(row, "mark", only);
    setText(row, ".words span", description);
    row.querySelector(".words").title = input.ariaDescription = `${description} ${only}`.trim();
    glyph.title = glyph.ariaLabel = `${title} alone`;
    glyph.onclick = () => this.choose({ [name]: 1 });
    input.ariaLabel = title;
    input.max = Math.round(this.position(this.data.range[1]));
    input.oninput = () => {
      this.stopSliders?.();
      this.weights[name] = this.weight(input.valueAsNumber);
      for (const other of this.rows.keys()) this.showWeight(other);
      this.sendWeights();
    };
    return row;
  }

  showWeight(name, position = this.position(this.weights[name])) {
    const row = this.rows.get(name);
    const input = row.querySelector("input");
    input.value = Math.round(position);
    input.style.setProperty("--filled", `calc(7px + (100% - 14px) * ${input.value / input.max})`);
    input.ariaValueText = String(this.weights[name] || "off");
    setText(row, ".weight", input.ariaValueText);
    row.classList.toggle("off", !this.weights[name]);
  }

  moveSliders(weights) {
    const names = [...this.rows.keys()];
    const unchanged = names.every((name) => (weights[name] ?? 0) === (this.weights[name] ?? 0));
    const from = new Map(names.map((name) => [name, this.rows.get(name).querySelector("input").valueAsNumber]));
    this.weights = { ...weights };
    if (unchanged) return;
    this.stopSliders?.();
    this.stopSliders = animate((share) => {
      for (const name of this.rows.keys()) {
        const [start, end] = [from.get(name) ?? 0, this.position(this.weights[name])];
        this.showWeight(name, start + share * (end - start));
      }
    });
  }

  addFigure() {
    const figure = fromTemplate(this.root, "picture");
    const onPick = this.figures.length ? null : (node) => this.send({ node }); // it belongs to the first graph
    figure.plot = new Plot(figure.querySelector("canvas"), onPick);
    this.figures.push(this.root.querySelector(".pictures").appendChild(figure));
  }

  showPictures() {
    const { pictures, stale, sentence, node } = this.data;
    while (this.figures.length > pictures.length) this.figures.pop().remove();
    while (this.figures.length < pictures.length) this.addFigure();
    // A test score belongs to the best mix alone, so it goes as soon as a slider moves.
    const moved = stale || "mix" in { ...this.sent, ...this.waiting };
    pictures.forEach((picture, index) => this.showPicture(this.figures[index], picture, index ? null : node, moved));
    const outdated = stale || (moved && pictures.some(({ test }) => test));
    setText(this.root, ".sentence", outdated ? "" : sentence);
    this.root.querySelector(".mixer").classList.toggle("stale", stale);
    this.root.host.ariaBusy = String(Boolean(this.sent) && !stale); // as a chart says that it is drawn
  }

  showPicture(figure, picture, node, moved) {
    const [validation, test, best] = figure.querySelectorAll(".validation, .test, .best");
    const hadFocus = this.root.activeElement === best;
    setText(figure, ".title", picture.title);
    setText(validation, ".number", picture.score);
    setText(validation, "small", `validation ${picture.metric}`);
    setText(test, ".number", moved ? "" : picture.test);
    setText(test, "small", "test");
    setText(figure, "figcaption", picture.note);
    validation.hidden = !picture.score;
    test.hidden = moved || !picture.test;
    best.hidden = !picture.score || !test.hidden;
    best.ariaLabel = `Best mix for ${picture.title}`;
    best.onclick = () => this.send({ mix: picture.asksFor });
    if (hadFocus && !test.hidden) Object.assign(test, { tabIndex: -1 }).focus();
    if (figure.plot.picture === picture) return;

    const classes = picture.named && !picture.corners.length ? Object.values(picture.classes) : [];
    const entry = ({ name, colour }) => Object.assign(document.createElement("span"), { textContent: name, style: `--colour: ${colour}` });
    figure.querySelector(".legend").replaceChildren(...classes.map(entry));
    figure.plot.canvas.ariaLabel = `${picture.title}: ${picture.note}`;
    figure.plot.show(picture, node);
  }
}

// Streamlit calls this whenever the data or the theme changes, and calls its result when the sliders leave the page.
export default function ({ data: { json }, parentElement, setTriggerValue }) {
  const mixer = (parentElement.querySelector(".mixer").state ??= new Mixer(parentElement));
  mixer.receive(JSON.parse(json), (message) => setTriggerValue("message", message));
  return () => clearTimeout(mixer.timer);
}
