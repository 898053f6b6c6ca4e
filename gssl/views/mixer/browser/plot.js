// Draws a picture's points on a canvas, and glides them to their new places. See `_picture_data` in sliders.py.

const GLIDE_MILLISECONDS = 450;
const PICK_PIXELS = 10;

// Calls `step` on each frame with an eased share from 0 to 1, and returns a function that stops it.
function animate(step) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) {
    step(1);
    return () => {};
  }
  const start = performance.now();
  let frame = requestAnimationFrame(function next() {
    const time = Math.min((performance.now() - start) / GLIDE_MILLISECONDS, 1);
    step(1 - (1 - time) ** 3);
    if (time < 1) frame = requestAnimationFrame(next);
  });
  return () => cancelAnimationFrame(frame);
}

class Plot {
  constructor(canvas, onPick) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.onpointermove = (event) => {
      const index = this.nearest(event);
      const { ids, labels, classes } = this.picture;
      canvas.title = index < 0 ? "" : `${ids[index]} · ${classes[labels[index]].name}`;
      canvas.style.cursor = index >= 0 && onPick ? "pointer" : "";
    };
    canvas.onclick = (event) => onPick?.(this.picture.ids[this.nearest(event)] ?? "");
  }

  show(picture, selectedId) {
    const target = picture.points.map((value) => value / 1000);
    const sameNodes = picture.key === this.picture?.key && target.length === this.points.length;
    const from = sameNodes ? this.points : target;
    Object.assign(this, { picture, points: from, selected: picture.ids.indexOf(selectedId) });
    this.stop?.();
    this.draw();
    if (target.every((value, index) => value === from[index])) return;
    this.stop = animate((share) => {
      this.points = share === 1 ? target : target.map((value, index) => from[index] + share * (value - from[index]));
      this.draw();
    });
  }

  // A wide canvas pulls the corners a little apart. Their names need room above and below.
  toPixels(x, y) {
    const [width, height] = this.size;
    const down = Math.min(height / 2 - (this.picture.corners.length ? 12 : 4), width / 2 - 4);
    const across = Math.min(width / 2 - 4, (this.picture.corners.length ? 1.5 : 1) * down);
    return [width / 2 + across * x, height / 2 - down * y];
  }

  place(index) {
    return this.toPixels(this.points[2 * index], this.points[2 * index + 1]);
  }

  nearest({ offsetX, offsetY }) {
    const distances = this.picture.ids.map((_, index) => {
      const [x, y] = this.place(index);
      return Math.hypot(x - offsetX, y - offsetY);
    });
    return distances.indexOf(Math.min(...distances, PICK_PIXELS));
  }

  draw() {
    const { canvas, context, picture } = this;
    this.size = [canvas.clientWidth, canvas.clientHeight];
    if (!picture || !this.size[0]) return;
    [canvas.width, canvas.height] = this.size.map((length) => Math.round(length * devicePixelRatio));
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.ink = style.color;
    this.paper = style.getPropertyValue("--st-background-color");
    context.font = `600 ${this.size[0] < 260 ? 10 : 13}px ${style.fontFamily}`;
    context.textAlign = "center";
    context.textBaseline = "middle";

    const corners = picture.corners.map(([x, y]) => this.toPixels(x, y));
    this.drawCorners(corners);
    const radius = Math.min(Math.max((0.22 * Math.min(...this.size)) / Math.sqrt(picture.ids.length), 1.7), 4.5);
    context.globalAlpha = 0.8;
    picture.labels.forEach((label, index) => {
      context.fillStyle = picture.classes[label].colour;
      this.circle(this.place(index), radius);
      context.fill();
    });
    context.globalAlpha = 1;
    if (picture.named) this.nameCorners(corners);
    if (this.selected < 0) return;
    const [x, y] = this.place(this.selected);
    Object.assign(context, { strokeStyle: this.ink, lineWidth: 2.5 });
    this.circle([x, y], radius + 5);
    context.stroke();
    this.write(picture.ids[this.selected], x, y - radius - 15, this.ink);
  }

  drawCorners(corners) {
    const { context, picture } = this;
    Object.assign(context, { strokeStyle: this.ink, globalAlpha: 0.15, lineWidth: 1 });
    context.beginPath();
    for (const corner of corners) context.lineTo(...corner);
    context.closePath();
    context.stroke();
    corners.forEach((corner, label) => {
      context.fillStyle = picture.classes[label].colour;
      this.circle(corner, Math.min(...this.size) / Math.max(13, corners.length));
      context.fill();
    });
  }

  nameCorners(corners) {
    const [width, height] = this.size;
    const away = Math.min(width, height) / 13 + 9;
    corners.forEach(([x, y], label) => {
      const { name, colour } = this.picture.classes[label];
      this.write(name, x, y + (y <= height / 2 + 1 ? -away : away), colour);
    });
  }

  circle([x, y], radius) {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
  }

  // Writes a short text that stays on the canvas and stands out from the points.
  write(text, x, y, colour) {
    const { context } = this;
    const [width, height] = this.size;
    const most = width < 260 ? 10 : 22;
    const short = text.length > most ? `${text.slice(0, most - 1)}…` : text;
    const half = context.measureText(short).width / 2 + 1;
    const place = [Math.min(Math.max(x, half), width - half), Math.min(Math.max(y, 8), height - 8)];
    Object.assign(context, { strokeStyle: this.paper, fillStyle: colour, lineWidth: 3, lineJoin: "round" });
    context.strokeText(short, ...place);
    context.fillText(short, ...place);
  }
}
