// The zoomable timeline. Only the part in view is drawn, so a long match costs no more than a clip.
import { lanesOf, titleOf } from "./lanes.js";
import { showTile, tile } from "./sheets.js";
import { clock } from "./timecode.js";

const ROWS = { ruler: 20, film: 48, shots: 16, curve: 24, lane: 17, gap: 2 };
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
const MOST_PIXELS_A_SECOND = 400;
const WIDEST_PIXELS = 15e6; // Browsers refuse elements much wider.
const INK = { text: "#e9ebed", soft: "#9ba4ad", empty: "#24282c", hit: "#ffd54a", curve: "#3ecf9aa0", shots: ["#3a4148", "#4b545c"] };
const LABEL_FILLS = ["#17684c", "#2d5a88", "#7a5620", "#68467f", "#86404a", "#4d6325"];

/** The index of the last span that starts by `time`, or -1. */
export function indexAt(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export class Timeline {
  duration = 0;
  aspect = 16 / 9;
  #data = { shots: [], sprites: [] };
  #lanes = [];
  #curve = [];
  #hits = [];
  #selected = null;
  #fills = new Map();
  #zoom = 1;
  #time = 0;
  #frame = 0;

  constructor(root, { onSeek, describe, signal }) {
    Object.assign(this, { root, describe });
    this.scroller = root.querySelector(".scroller");
    this.canvas = root.querySelector(".extent canvas");
    this.peek = root.querySelector(".peek");
    const observer = new ResizeObserver(() => this.layOut());
    observer.observe(root);
    signal.addEventListener("abort", () => observer.disconnect());
    this.scroller.onscroll = () => this.draw();
    this.canvas.onclick = (event) => onSeek(this.#timeUnder(event));
    this.canvas.onpointerdown = (event) => {
      if (event.pointerType === "mouse") this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      if (event.pointerType !== "mouse") return;
      if (event.buttons === 1) onSeek(this.#timeUnder(event));
      this.#peekAt(event);
    };
    this.canvas.onpointerleave = () => (this.peek.hidden = true);
    this.canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(2 ** (-Math.max(-50, Math.min(50, event.deltaY)) / 100), this.#timeUnder(event));
    };
  }

  get #width() {
    return this.scroller.clientWidth;
  }

  get #scale() {
    return (this.#width * this.#zoom) / (this.duration || 1);
  }

  show(data) {
    this.#data = data;
    this.#lanes = lanesOf(data);
    this.#curve = data.excitement.some(Boolean) ? data.excitement : [];
    const labels = [...new Set(data.events.map(({ name }) => name))];
    this.#fills = new Map(labels.map((name, index) => [name, LABEL_FILLS[index % LABEL_FILLS.length]]));
    this.layOut();
  }

  select(span) {
    this.#selected = span;
    this.draw();
  }

  markHits(hits) {
    this.#hits = hits.map(({ start, end }) => ({ start, end })).sort((a, b) => a.start - b.start);
    this.draw();
  }

  moveTo(time) {
    if (time === this.#time) return;
    const wasInView = this.#inView(this.#time);
    const jumped = Math.abs(time - this.#time) > 0.5;
    this.#time = time;
    // Follow the playhead, unless someone has scrolled away from it.
    if (!this.#inView(time) && (wasInView || jumped)) {
      this.scroller.scrollLeft = time * this.#scale - this.#width * 0.1;
    }
    this.draw();
  }

  zoomBy(factor, anchor = this.#time) {
    const offset = this.#inView(anchor) ? this.#x(anchor) : this.#width / 2;
    const most = Math.min(this.duration * MOST_PIXELS_A_SECOND, WIDEST_PIXELS) / this.#width;
    this.#zoom = Math.max(1, Math.min(most, this.#zoom * factor));
    this.layOut();
    this.scroller.scrollLeft = anchor * this.#scale - offset;
  }

  layOut() {
    const height = ROWS.ruler + ROWS.film + ROWS.gap + ROWS.shots + (this.#curve.length && ROWS.curve + ROWS.gap) + this.#lanes.length * (ROWS.gap + ROWS.lane);
    this.canvas.parentNode.style.width = `${this.#zoom * 100}%`;
    Object.assign(this.canvas.style, { width: `${this.#width}px`, height: `${height}px` });
    this.canvas.width = this.#width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.#paint();
  }

  draw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #x(time) {
    return time * this.#scale - this.scroller.scrollLeft;
  }

  #timeAt(x) {
    return (x + this.scroller.scrollLeft) / this.#scale;
  }

  #inView(time) {
    return this.#x(time) >= 0 && this.#x(time) <= this.#width;
  }

  #timeUnder({ clientX }) {
    const time = this.#timeAt(clientX - this.canvas.getBoundingClientRect().left);
    return Math.max(0, Math.min(this.duration, time));
  }

  #tileAt(time, onLoad, width) {
    const sheet = this.#data.sprites[indexAt(this.#data.sprites, time)];
    if (!sheet || time > sheet.end + 1) return null;
    const index = ((time - sheet.start) / (sheet.end - sheet.start)) * sheet.count;
    return tile(sheet.url, sheet.count, index, onLoad, width);
  }

  #peekAt(event) {
    const time = this.#timeUnder(event);
    const place = this.#tileAt(time, () => this.peek.hidden || this.#peekAt(event));
    const picture = this.peek.querySelector("canvas");
    picture.hidden = !place;
    if (place) showTile(picture, place);
    this.peek.querySelector("span").textContent = [this.describe(time), ...this.#namesUnder(event, time)].join("\n");
    this.peek.hidden = false;
    const { offsetWidth } = this.peek;
    this.peek.style.left = `${Math.max(0, Math.min(this.#width - offsetWidth, this.#x(time) - offsetWidth / 2))}px`;
  }

  /** A short span has no room for its name. */
  #namesUnder({ clientY }, time) {
    const fromBottom = this.canvas.getBoundingClientRect().bottom - clientY;
    const lane = this.#lanes[this.#lanes.length - 1 - Math.floor(fromBottom / (ROWS.lane + ROWS.gap))];
    const span = lane?.spans.find(({ start, end }) => start <= time && time < end);
    return lane?.name ? [span ? `${lane.name}: ${titleOf(span)}` : lane.name] : [];
  }

  #paint() {
    const context = this.canvas.getContext("2d");
    context.reset();
    if (!this.#width) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: "500 11px Inter, system-ui, sans-serif", textBaseline: "middle" });
    this.#paintRuler(context);
    this.#paintFilm(context);
    Object.assign(context, { strokeStyle: INK.hit, lineWidth: 3 });
    for (const { start, end } of this.#hits) {
      context.strokeRect(this.#x(start) + 1.5, ROWS.ruler + 1.5, Math.max(1, (end - start) * this.#scale - 3), ROWS.film - 3);
    }
    let top = ROWS.ruler + ROWS.film + ROWS.gap;
    this.#paintSpans(context, this.#data.shots, top, ROWS.shots, (_, i) => [INK.shots[i % 2], `Shot ${i + 1}`]);
    top += ROWS.shots + ROWS.gap;
    if (this.#curve.length) {
      this.#paintCurve(context, top);
      top += ROWS.curve + ROWS.gap;
    }
    for (const { name, spans, areTicks } of this.#lanes) {
      const styleOf = (span) => [
        areTicks ? INK.text : span.label ? this.#fills.get(span.name) : INK.shots[0],
        areTicks ? "" : `${span.source === "person" ? "✓ " : ""}${titleOf(span)}`,
      ];
      this.#paintSpans(context, spans, top, ROWS.lane, styleOf, name);
      top += ROWS.lane + ROWS.gap;
    }
    if (this.#selected) {
      const [left, right] = [this.#selected.start, this.#selected.end ?? this.#time].map((time) => this.#x(time));
      const box = [left, ROWS.ruler + 1, right - left, top - ROWS.ruler - ROWS.gap - 2];
      Object.assign(context, { fillStyle: "#3ecf9a30", strokeStyle: "#3ecf9a", lineWidth: 2 });
      context.fillRect(...box);
      context.strokeRect(...box);
    }
    const x = Math.min(this.#x(this.#time), this.#x(this.duration) - 2);
    context.fillStyle = "#fff";
    context.fillRect(x, ROWS.ruler - 6, 2, top);
    context.fill(new Path2D(`M${x - 5} ${ROWS.ruler - 9}h12l-6 8z`));
  }

  #paintRuler(context) {
    const step = TICKS.find((seconds) => seconds * this.#scale >= 64) ?? TICKS.at(-1);
    const [first, last] = [this.#timeAt(0), Math.min(this.duration, this.#timeAt(this.#width))];
    context.fillStyle = INK.soft;
    for (let time = Math.floor(first / step) * step; time < last; time += step) {
      const x = Math.round(this.#x(time));
      context.fillRect(x, 6, 1, ROWS.ruler - 8);
      if (x < this.#width - 40) context.fillText(clock(time), x + 5, 9);
    }
  }

  #paintFilm(context) {
    const width = Math.max(20, Math.round(ROWS.film * this.aspect));
    const sharpWidth = Math.round(width * Math.min(2, devicePixelRatio));
    context.fillStyle = INK.empty;
    context.fillRect(0, ROWS.ruler, this.#width, ROWS.film);
    for (let x = -(this.scroller.scrollLeft % width); x < this.#width; x += width) {
      const place = this.#tileAt(Math.min(this.duration, this.#timeAt(x + width / 2)), () => this.draw(), sharpWidth);
      if (place) context.drawImage(...place, x, ROWS.ruler, width, ROWS.film);
    }
  }

  #paintLane(context, top, height, name = "") {
    context.fillStyle = INK.empty;
    context.fillRect(0, top, this.#width, height);
    context.fillStyle = INK.soft;
    context.fillText(name, 6, top + height / 2 + 0.5);
  }

  /** Each column shows the highest of its seconds, so that no peak is lost in a long match. */
  #paintCurve(context, top) {
    this.#paintLane(context, top, ROWS.curve, "Excitement");
    context.fillStyle = INK.curve;
    const [first, scale] = [this.#timeAt(0), this.#scale];
    for (let x = 0; x < this.#width; x++) {
      const second = Math.floor(first + x / scale);
      const height = Math.round(ROWS.curve * Math.max(0, ...this.#curve.slice(second, second + Math.ceil(1 / scale))));
      context.fillRect(x, top + ROWS.curve - height, 1, height);
    }
  }

  #paintSpans(context, spans, top, height, styleOf, name) {
    const [first, last, scale] = [this.#timeAt(0), this.#timeAt(this.#width), this.#scale];
    const isClear = !spans.some(({ start, end }) => end > first && start < first + 90 / scale);
    this.#paintLane(context, top, height, isClear ? name : "");
    for (let index = Math.max(0, indexAt(spans, first)); spans[index]?.start < last; index++) {
      const [fill, text] = styleOf(spans[index], index);
      if (spans[index].end <= first) continue;
      // Whole pixels are drawn much faster than shares of them.
      const left = Math.round(Math.max(0, (spans[index].start - first) * scale));
      const width = Math.max(1, Math.round((Math.min(spans[index].end, last) - first) * scale) - left);
      Object.assign(context, { fillStyle: fill, globalAlpha: spans[index].suggested ? 0.55 : 1 });
      context.fillRect(left, top, text ? (width > 4 ? width - 1 : width) : 1.5, height);
      context.globalAlpha = 1;
      if (width > 30 && context.measureText(text).width < width - 10) {
        context.fillStyle = INK.text;
        context.fillText(text, left + 6, top + height / 2 + 0.5);
      }
    }
  }
}
