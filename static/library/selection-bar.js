// Acts on the videos that are ticked in the grid.
import { call } from "../common/api.js";
import { navigate, toast } from "../common/dom.js";

const DONE = { tag: "Tagged", move: "Moved", analyse: "Queued", delete: "Moved to the bin:" };
const boxes = () => [...document.querySelectorAll(".card .pick")];

class SelectionBar extends HTMLElement {
  #lastTicked;

  connectedCallback() {
    this.closest("main").addEventListener("click", ({ target, shiftKey }) => {
      if (!target.matches(".pick")) return;
      const [from, to] = [this.#lastTicked, target].map((box) => boxes().indexOf(box)).sort((a, b) => a - b);
      if (shiftKey && from >= 0) boxes().slice(from, to + 1).forEach((box) => (box.checked = target.checked));
      this.#lastTicked = target;
      this.#count();
    });
    this.querySelector("[data-all]").onclick = () => this.#tickAll(true);
    this.querySelector("[data-none]").onclick = () => this.#tickAll(false);
    this.querySelector("[data-highlights]").onclick = () => navigate(`/highlights/?${this.#ids.map((id) => `video=${id}`).join("&")}`);
    for (const button of this.querySelectorAll("[data-action]")) {
      button.onclick = () => this.#apply(button.dataset.action);
    }
    this.querySelector("input").onchange = ({ target }) => this.#apply("tag", { tags: target.value.split(",") }, target);
    this.querySelector("select").onchange = ({ target }) => this.#apply("move", { collection: +target.value || null }, target);
  }

  get #ids() {
    return boxes().filter((box) => box.checked).map((box) => +box.value);
  }

  #tickAll(checked) {
    boxes().forEach((box) => (box.checked = checked));
    this.#count();
  }

  #count() {
    this.hidden = !this.#ids.length;
    this.querySelector("strong").textContent = `${this.#ids.length} selected`;
  }

  async #apply(action, more = {}, field = {}) {
    const ids = this.#ids;
    field.value = "";
    try {
      await call("POST", "/api/v1/videos/bulk/", { ids, action, ...more });
      toast(`${DONE[action]} ${ids.length} video${ids.length === 1 ? "" : "s"}.`);
      if (action !== "tag") this.#tickAll(false);
    } catch (error) {
      toast(error.message);
    }
  }
}

customElements.define("selection-bar", SelectionBar);
