// Labelling spans of the open video by keyboard.
import { call } from "../common/api.js";
import { element, isTyping, toast } from "../common/dom.js";
import { addToReel, exportClip } from "../reels/taking.js";

const KEYS = {
  i: "markIn", o: "markOut", n: "next", p: "previous", q: "inEarlier", w: "inLater", e: "outEarlier",
  r: "outLater", Delete: "remove", Backspace: "remove", Escape: "clear",
};
const FRAMES_WITH_SHIFT = 10;
const NUDGING_MS = 400;
const CHOSEN_FACET = "sideline-span-facet";

export class SpanLabeller {
  /** `start` and `end`. Once it is a person's, also `label`, and `id` when that is saved. */
  #span = null;
  #found = { shots: [], events: [] };
  #labels = [];
  #saving = Promise.resolve();

  /** Saved here, and perhaps not yet in the timeline that the server last sent. */
  #recent = new Set();

  constructor(root, video, player, facets, signal) {
    Object.assign(this, { root, video, player });
    this.facets = facets.filter(({ filled_by }) => filled_by !== "people");
    this.select = root.querySelector("select");
    this.select.onchange = () => {
      sessionStorage.setItem(CHOSEN_FACET, this.select.value);
      this.select.blur();
      this.#mark(this.#span && { start: this.#span.start, end: this.#span.end });
      this.#offerLabels();
    };
    for (const button of root.querySelectorAll("[data-span]")) button.onclick = (event) => this[button.dataset.span](event);
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  showVideo({ sport }) {
    if (sport === this.sport) return;
    this.sport = sport;
    const facets = this.facets.filter((facet) => this.#suits(facet) && facet.labels.some((label) => this.#suits(label)));
    const wanted = [sessionStorage.getItem(CHOSEN_FACET), "action"].find((slug) => facets.some((f) => f.slug === slug));
    this.select.replaceChildren(...facets.map(({ slug, name }) => new Option(name, slug, false, slug === wanted)));
    this.#offerLabels();
  }

  showTimeline(found) {
    this.#found = found;
    const newest = found.events.reduce((most, { id }) => Math.max(most, id), 0);
    for (const span of this.#recent) if (!span.saves && span.id <= newest) this.#recent.delete(span);
  }

  exportClip() {
    this.#withMarks(exportClip);
  }

  toReel() {
    this.#withMarks(addToReel);
  }

  #withMarks(use) {
    if (!this.#span?.end) return this.#say("Mark a span first, with In and Out.", "error");
    use({ video: this.video, start: this.#span.start, end: this.#span.end });
  }

  markIn() {
    const { time } = this.player.transport;
    const isOpen = this.#span && this.#span.label === undefined && this.#span.end > time;
    this.#mark({ start: time, end: isOpen ? this.#span.end : null });
  }

  /** The frame on screen is the span's last. */
  markOut() {
    const { time, frameRate, duration } = this.player.transport;
    const end = Math.min(duration, time + 1 / frameRate);
    const isOpen = this.#span && this.#span.label === undefined && this.#span.start < end;
    this.#mark({ start: isOpen ? this.#span.start : (this.#segments().findLast((s) => s.start < end)?.start ?? 0), end });
  }

  next() {
    const after = this.#span?.end ?? this.player.transport.time;
    this.#goTo(this.#segments().find(({ end }) => end > after + 0.01));
  }

  previous() {
    const before = this.#span?.start ?? this.player.transport.time;
    this.#goTo(this.#segments().findLast(({ start }) => start < before - 0.01));
  }

  inEarlier(event) {
    this.#nudge("start", -1, event);
  }

  inLater(event) {
    this.#nudge("start", 1, event);
  }

  outEarlier(event) {
    this.#nudge("end", -1, event);
  }

  outLater(event) {
    this.#nudge("end", 1, event);
  }

  clear() {
    this.#mark(null);
  }

  remove() {
    const span = this.#span;
    if (span?.label === undefined) return;
    clearTimeout(span.nudging);
    this.#recent.delete(span);
    this.#mark(null);
    this.#send("Removed.", () => span.id && call("DELETE", `/api/v1/spans/${span.id}/`));
  }

  #suits({ sports }) {
    return !sports.length || sports.includes(this.sport);
  }

  #offerLabels() {
    const facet = this.facets.find(({ slug }) => slug === this.select.value);
    this.#labels = facet.labels.filter((label) => this.#suits(label));
    const button = (key, name, slug) => element("button", { onclick: () => this.#give(slug) }, element("kbd", {}, key), name);
    const keyed = this.#labels.slice(0, 9).map(({ slug, name }, index) => button(index + 1, name, slug));
    const rest = this.#labels.slice(9).map(({ slug, name }) => new Option(name, slug));
    const more = element("select", { ariaLabel: "More labels", hidden: !rest.length }, new Option("More labels", ""), ...rest);
    more.onchange = () => {
      this.#give(more.value);
      more.value = "";
      more.blur();
    };
    this.root.querySelector("[data-part=span-labels]").replaceChildren(...keyed, more, button(0, facet.none, null));
  }

  /** People's spans whole, and the rest cut at each shot and at the model's spans. */
  #segments() {
    const mine = [...new Set([...this.#recent, this.#span])].filter((span) => span?.is_span && span.facet === this.select.value);
    const isStale = ({ id, start, end }) => mine.some((span) => id === span.id || (span.start <= start && end <= span.end));
    const events = [...mine, ...this.#found.events.filter((each) => each.facet === this.select.value && !isStale(each))];
    const theirs = events.filter(({ is_span }) => is_span);
    const inside = (time) => theirs.some(({ start, end }) => start < time && time < end);
    const times = [...this.#found.shots, ...events].flatMap(({ start, end }) => [start, end]);
    const edges = [...new Set(times)].filter((time) => !inside(time)).sort((a, b) => a - b);
    const parts = edges.slice(1).map((end, index) => ({ start: edges[index], end }));
    return parts.filter(({ start, end }) => end - start > 0.05).map((part) => theirs.find(({ start }) => start === part.start) ?? part);
  }

  #goTo(segment) {
    if (!segment) return;
    this.#mark(segment);
    this.player.transport.seek(segment.start);
  }

  #nudge(edge, sign, { shiftKey }) {
    const [span, { transport }] = [this.#span, this.player];
    if (!span?.end) return;
    const frame = 1 / transport.frameRate;
    const [least, most] = edge === "start" ? [0, span.end - 2 * frame] : [span.start + 2 * frame, transport.duration];
    span[edge] = Math.max(least, Math.min(most, span[edge] + sign * frame * (shiftKey ? FRAMES_WITH_SHIFT : 1)));
    transport.pause();
    transport.seek(edge === "start" ? span.start : span.end - frame);
    this.#mark(span);
    clearTimeout(span.nudging);
    if (span.label !== undefined) span.nudging = setTimeout(() => this.#save(span), NUDGING_MS);
  }

  #give(label) {
    const [facet, { time }] = [this.select.value, this.player.transport];
    if (!this.#span) {
      const example = { facet, video: this.video, start: time, label, answer: label ? "labelled" : "none" };
      return this.#send("This frame is now an example.", () => call("POST", "/api/v1/examples/", example));
    }
    if (!this.#span.end) this.markOut();
    this.#save(Object.assign(this.#span, { facet, label, is_span: true }));
  }

  #save(span) {
    this.#recent.add(span);
    span.saves = (span.saves ?? 0) + 1;
    this.#send("Saved.", async () => {
      const { facet, label, start, end, id = null } = span;
      try {
        span.id = (await call("POST", "/api/v1/spans/", { facet, video: this.video, label, start, end, replaces: id })).id;
      } finally {
        span.saves--;
        if (!span.id) this.#recent.delete(span);
      }
    });
  }

  /** One at a time, since each may need the id that the one before got. */
  #send(done, request) {
    this.#say("Saving…");
    this.#saving = this.#saving.then(request).then(
      () => this.#say(done),
      (error) => {
        this.#say(`Not saved. ${error.message}`, "error");
        toast(`Not saved. ${error.message}`);
      },
    );
  }

  #mark(span) {
    this.#span = span;
    this.player.timeline.select(span);
    this.#say(span ? (span.end ? `${(span.end - span.start).toFixed(2)} s marked` : "Now mark its end") : "");
  }

  #say(textContent, className = "hint") {
    Object.assign(this.root.querySelector("[role=status]"), { textContent, className });
  }

  #onKey(event) {
    if (isTyping(event)) return;
    const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    this.root.open ||= action === "markIn";
    if (!this.root.open) return;
    const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
    // On many keyboards the digits' keys also hold the player's signs.
    const isDigit = digit && !"[]+=-?".includes(event.key);
    if (action) this[action](event);
    else if (isDigit && digit <= this.#labels.length) this.#give(this.#labels[digit - 1]?.slug ?? null);
    else return;
    event.preventDefault();
  }
}
