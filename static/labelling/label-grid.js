// The keyboard-driven grid of examples.
import { call } from "../common/api.js";
import { toast } from "../common/dom.js";
import { Answers } from "./answers.js";
import { Pages } from "./pages.js";
import { describe, lookCloser, makeTile } from "./tile.js";

const KEYS = {
  0: "none", Enter: "accept", Delete: "reject", Backspace: "reject", "+": "enlarge", "=": "enlarge",
  "[": "back", "]": "on", " ": "toggle", "/": "pick",
};
const KEYS_WITH_CONTROL = { z: "undo", a: "selectAll" };
const HOLD_AGAIN_MS = 120_000;

class LabelGrid extends HTMLElement {
  #lifetime;
  #pages;
  #index = 0;
  #examples = [];
  #cursor = 0;
  #selected = new Set();
  #turning = false;

  connectedCallback() {
    this.#lifetime = new AbortController();
    const { signal } = this.#lifetime;
    const { facet, labels, queue } = this.dataset;
    this.labels = JSON.parse(labels);
    this.list = this.querySelector(".examples");
    this.answers = new Answers(facet, () => this.#draw());
    this.addEventListener("click", (event) => this.#onClick(event));
    this.list.ondblclick = () => this.enlarge();
    this.#part("picker").onchange = ({ target }) => this.#giveNamed(target);
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    addEventListener("beforeunload", (event) => this.answers.unsaved && event.preventDefault(), { signal });
    const holding = setInterval(() => document.hidden || this.#hold(), HOLD_AGAIN_MS);
    signal.addEventListener("abort", () => clearInterval(holding));
    if (!queue) return;
    const { label = "", q = "" } = Object.fromEntries(new URLSearchParams(location.search));
    this.#open(new Pages({ facet, queue, label, q }));
  }

  disconnectedCallback() {
    this.#lifetime.abort();
    if (this.answers.failure && this.answers.unsaved) {
      toast(`${this.answers.unsaved} of your answers were not saved.`, ["Try again", () => this.answers.send()]);
    }
  }

  showOnly(ids) {
    this.#open(new Pages({ facet: this.dataset.facet }, ids));
  }

  none() {
    this.#give(() => ({ answer: "none", label: null }));
  }

  reject() {
    this.#give(() => ({ answer: "rejected", label: null }));
  }

  accept() {
    this.#give(suggested);
  }

  /** It never overrules a person. */
  acceptPage() {
    const open = this.#unanswered().filter(suggested);
    this.answers.give(open.map((example) => ({ example, ...suggested(example) })));
    this.on();
  }

  async undo() {
    const [first] = this.answers.undo();
    const index = this.#pages.seen.findIndex((page) => page.includes(first));
    if (index < 0) return;
    if (index !== this.#index) await this.#turnTo(index);
    this.#moveTo(this.#examples.indexOf(first));
  }

  retry() {
    this.answers.send();
  }

  back() {
    this.#turnTo(this.#index - 1);
  }

  on() {
    this.#turnTo(this.#index + 1);
  }

  toggle() {
    if (!this.#selected.delete(this.#cursor)) this.#selected.add(this.#cursor);
    this.#draw();
  }

  selectAll() {
    this.#selected = new Set(this.#examples.keys());
    this.#draw();
  }

  pick() {
    this.#part("picker").focus();
  }

  enlarge() {
    if (this.#examples.length) lookCloser(this.querySelector("dialog"), this.#examples[this.#cursor]);
  }

  #part(name) {
    return this.querySelector(`[data-part=${name}]`);
  }

  #unanswered() {
    return this.#examples.filter((example) => this.answers.of(example).answer === "unlabelled");
  }

  #open(pages) {
    [this.#pages, this.#examples, this.#turning] = [pages, [], false];
    this.list.replaceChildren();
    this.#turnTo(0);
  }

  async #turnTo(index) {
    const pages = this.#pages;
    if (this.#turning || !pages.mayHave(index)) return;
    this.#turning = true;
    this.#draw();
    const page = await pages.get(index).catch((error) => toast(error.message));
    if (pages !== this.#pages) return;
    this.#turning = false;
    if (!page) return this.#draw();
    [this.#index, this.#examples, this.#selected] = [index, page, new Set()];
    this.list.replaceChildren(...page.map(makeTile));
    page.forEach((example, n) => {
      const startsGroup = this.dataset.queue === "duplicates" && example.lookalikes !== page[n - 1]?.lookalikes;
      this.list.children[n].classList.toggle("starts-group", startsGroup);
    });
    this.#moveTo(0);
    this.#hold();
  }

  #hold() {
    const { facet, queue } = this.dataset;
    const ids = this.#unanswered().map(({ id }) => id);
    // Without a hold two people may see the same examples, which saving sorts out.
    if (queue === "uncertain") call("POST", "/api/v1/examples/hold/", { facet, ids }).catch(() => {});
  }

  #give(answerFor) {
    if (this.#turning || !this.#examples.length) return;
    const places = this.#selected.size ? [...this.#selected] : [this.#cursor];
    const chosen = places.map((place) => this.#examples[place]).filter(answerFor);
    this.#selected.clear();
    this.answers.give(chosen.map((example) => ({ example, ...answerFor(example) })));
    this.#moveTo(Math.max(...places) + 1);
    if (this.dataset.queue === "uncertain" && !this.#unanswered().length) this.on();
  }

  #giveNamed(picker) {
    const typed = picker.value.trim().toLowerCase();
    const usable = this.labels.filter(({ retired, name }) => !retired && name.toLowerCase().includes(typed));
    const found = usable.length === 1 ? usable[0] : usable.find(({ name }) => name.toLowerCase() === typed);
    if (!typed) return;
    if (!found) return toast(usable.length ? "Several labels match. Type more of the name." : "No label has that name.");
    picker.value = "";
    this.#give(() => ({ answer: "labelled", label: found.slug }));
  }

  #moveTo(place, { extend = false } = {}) {
    const from = this.#cursor;
    this.#cursor = Math.max(0, Math.min(place, this.#examples.length - 1));
    for (let n = Math.min(from, this.#cursor); extend && n <= Math.max(from, this.#cursor); n++) this.#selected.add(n);
    this.#draw();
    const tile = this.list.children[this.#cursor];
    tile?.focus({ preventScroll: true });
    this.list.style.setProperty("--under-keys", `${this.querySelector(".answer-keys").offsetHeight + 12}px`);
    tile?.scrollIntoView({ block: "nearest" });
  }

  #onClick({ target, shiftKey, ctrlKey, metaKey }) {
    const { label, do: action } = target.closest("button")?.dataset ?? {};
    if (label) this.#give(() => ({ answer: "labelled", label }));
    if (action) this[action]();
    const place = [...this.list.children].indexOf(target.closest("li"));
    if (place < 0) return;
    const ticks = ctrlKey || metaKey || target.matches(".tick");
    if (!ticks && !shiftKey) this.#selected.clear();
    this.#moveTo(place, { extend: shiftKey });
    if (ticks) this.toggle();
  }

  #onKey(event) {
    const { key, target, shiftKey, altKey } = event;
    if (!this.checkVisibility() || this.querySelector("dialog").open) return;
    if (key === "Escape" && (this.#selected.size || target === this.#part("picker"))) {
      event.preventDefault();
      this.#selected.clear();
      return this.#moveTo(this.#cursor);
    }
    const pressesIt = (key === "Enter" || key === " ") && target.matches("button, a, summary");
    if (pressesIt || target.matches("input, select, textarea")) return;
    // AltGr, which many keyboards need for brackets, arrives as Ctrl and Alt.
    const withControl = (event.ctrlKey && !altKey) || event.metaKey;
    const across = getComputedStyle(this.list).gridTemplateColumns.split(" ").length;
    const step = !withControl && !altKey && { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key];
    const label = !withControl && !altKey && this.labels.find(({ hotkey }) => hotkey === key.toLowerCase());
    const action = withControl ? KEYS_WITH_CONTROL[key.toLowerCase()] : key === "Enter" && shiftKey ? "acceptPage" : KEYS[key];
    if (!step && !label && !action) return;
    event.preventDefault();
    if (step) this.#moveTo(this.#cursor + step, { extend: shiftKey });
    else if (label) this.#give(() => ({ answer: "labelled", label: label.slug }));
    else if (!(event.repeat && action === "acceptPage")) this[action]();
  }

  #draw() {
    const { answers } = this;
    const nameOf = (slug) => (slug === null ? this.dataset.none : (this.labels.find((l) => l.slug === slug)?.name ?? slug));
    this.#examples.forEach((example, place) => {
      const tile = this.list.children[place];
      describe(tile, example, answers.of(example), { nameOf, hasFailed: Boolean(answers.failure) });
      Object.assign(tile, { ariaSelected: this.#selected.has(place), tabIndex: place === this.#cursor ? 0 : -1 });
    });
    const enable = (action, enabled) => (this.querySelector(`[data-do=${action}]`).disabled = !enabled);
    enable("undo", answers.canUndo);
    enable("acceptPage", this.#unanswered().length);
    enable("back", this.#index > 0);
    enable("on", this.#pages.mayHave(this.#index + 1));
    this.#part("pager").hidden = !this.#index && !this.#pages.mayHave(1);
    const isDone = this.dataset.queue === "uncertain" && !this.#unanswered().length && !this.#pages.mayHave(this.#index + 1);
    this.#part("empty").hidden = this.#turning || answers.unsaved > 0 || (this.#examples.length > 0 && !isDone);
    this.#part("failure").hidden = !answers.failure;
    this.#part("failure").firstChild.textContent = `Not saved. ${answers.failure}`;
    const saving = answers.failure ? "" : answers.unsaved ? "Saving…" : answers.isUsed ? "All saved" : "";
    const where = this.#turning ? "Loading…" : `${this.#pages.count} in all${this.#index ? `, page ${this.#index + 1}` : ""}`;
    const selected = this.#selected.size ? `${this.#selected.size} selected` : "";
    this.#part("status").textContent = [selected, where, saving].filter(Boolean).join(" · ");
  }
}

function suggested({ suggestion, certainty }) {
  return certainty === null ? null : { answer: suggestion ? "labelled" : "none", label: suggestion };
}

customElements.define("label-grid", LabelGrid);
