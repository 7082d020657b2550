// Saves answers in the order given, and remembers what each replaced.
import { call } from "../common/api.js";

const same = (a, b) => a.answer === b.answer && a.label === b.label;

export class Answers {
  failure = "";
  isUsed = false;
  #waiting = [];
  #history = [];
  #sending = false;

  constructor(facet, onChange) {
    Object.assign(this, { facet, onChange });
  }

  get unsaved() {
    return this.#waiting.flat().length;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** An example's answer as it will be once everything is saved. */
  of(example) {
    const change = this.#waiting.flat().findLast((each) => each.example === example);
    return { answer: (change ?? example).answer, label: (change ?? example).label, isWaiting: Boolean(change) };
  }

  /** Each change has an `example`, an `answer` and a `label`. */
  give(changes) {
    if (!changes.length) return;
    this.#history.push(changes.map(({ example }) => ({ example, ...this.of(example) })));
    this.#queue(changes);
  }

  /** Gives the examples that it put back. */
  undo() {
    const before = this.#history.pop() ?? [];
    if (before.length) this.#queue(before);
    return before.map(({ example }) => example);
  }

  async send() {
    if (this.#sending) return;
    [this.#sending, this.failure] = [true, ""];
    try {
      for (; this.#waiting.length; this.#waiting.shift()) {
        this.onChange();
        await this.#save(this.#waiting[0]);
      }
    } catch (error) {
      this.failure = error.message;
      // A refusal would be repeated, and would hold up the answers behind it.
      if (error.status === 400) this.#waiting.shift();
    }
    this.#sending = false;
    this.onChange();
  }

  #queue(changes) {
    for (const { example } of changes) example.clashed = false;
    this.#waiting.push(changes);
    this.isUsed = true;
    this.onChange();
    this.send();
  }

  async #save(batch) {
    const changes = batch.map(({ example: { id, revision }, answer, label }) => ({ id, revision, answer, label }));
    const { results, clashes } = await call("POST", "/api/v1/examples/answers/", { facet: this.facet, changes });
    for (const change of batch) {
      const { example } = change;
      Object.assign(example, results.find(({ id }) => id === example.id));
      example.clashed = clashes.includes(example.id) && !same(example, change);
      // Undo is for one's own answers.
      if (example.clashed) this.#history = this.#history.map((each) => each.filter((c) => c.example !== example));
    }
  }
}
