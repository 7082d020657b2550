// Pages of a queue, or of a list of ids. Those seen are kept, so that going back shows the same.
import { call } from "../common/api.js";

const PAGE_SIZE = 40;

export class Pages {
  seen = [];
  count = 0;
  #ended = false;

  constructor(query, ids) {
    Object.assign(this, { query, ids });
  }

  mayHave(index) {
    return index >= 0 && (index < this.seen.length || !this.#ended);
  }

  async get(index) {
    if (index === this.seen.length && !this.#ended) await this.#fetchNext();
    return this.seen[index];
  }

  async #fetchNext() {
    const query = new URLSearchParams({ ...this.query, limit: PAGE_SIZE });
    const first = this.seen.length * PAGE_SIZE;
    if (this.ids) for (const id of this.ids.slice(first, first + PAGE_SIZE)) query.append("ids", id);
    else if (first) query.set("after", this.seen.at(-1).at(-1).id);
    const { count, results } = await call("GET", `/api/v1/examples/?${query}`);
    if (!first) this.count = this.ids?.length ?? count;
    if (results.length) this.seen.push(results);
    const isLast = this.ids ? first + PAGE_SIZE >= this.ids.length : results.length < PAGE_SIZE;
    this.#ended = isLast || !results.length;
  }
}
