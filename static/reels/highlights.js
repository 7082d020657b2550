// Chooses highlights again whenever the viewer's taste changes.
import { call } from "../common/api.js";
import { element, iconButton, navigate, toast } from "../common/dom.js";
import { clock } from "../library/timecode.js";
import { Preview, clipRow } from "./preview.js";

const TYPING_MS = 500;

class HighlightsPage extends HTMLElement {
  #lifetime;
  #asked = 0;
  #timer;
  /** A preset's labels that this footage lacks, kept so that saving it again loses none. */
  #absent = { favour: [], leave_out: [] };

  connectedCallback() {
    this.#lifetime = new AbortController();
    this.form = this.#part("taste");
    this.list = this.querySelector(".clips");
    const mark = (index) => [...this.list.children].forEach((row, n) => (row.ariaCurrent = n === index));
    this.preview = new Preview(this.querySelector(".preview"), mark, this.#lifetime.signal);
    this.form.onsubmit = (event) => event.preventDefault();
    this.form.oninput = ({ target }) => {
      clearTimeout(this.#timer);
      this.#outdate();
      this.#timer = setTimeout(() => this.#choose(), target.type === "text" ? TYPING_MS : 0);
    };
    this.#part("keep")?.addEventListener("click", () => this.#attempt(this.#keep()));
    this.#part("presets").onsubmit = (event) => {
      event.preventDefault();
      if (this.form.reportValidity()) this.#attempt(this.#savePreset(event.target));
    };
    this.#showPresets(JSON.parse(this.dataset.presets));
    this.#choose();
  }

  disconnectedCallback() {
    this.#lifetime.abort();
  }

  #part(name) {
    return this.querySelector(`[data-part=${name}]`);
  }

  #attempt(promise) {
    promise.catch((error) => toast(error.message));
  }

  get #selects() {
    return [...this.form.querySelectorAll("[data-label]")];
  }

  get #taste() {
    const field = (name) => this.form.querySelector(`[name=${name}]`);
    const parts = field("length").value.split(":").map(Number);
    const seconds = parts.length === 1 ? parts[0] * 60 : parts.reduce((total, part) => total * 60 + part);
    const labels = (wish) => [...this.#absent[wish], ...this.#selects.filter(({ value }) => value === wish).map(({ dataset }) => dataset.label)];
    return { seconds, text: field("text").value, replays: field("replays").checked, favour: labels("favour"), leave_out: labels("leave_out") };
  }

  #apply(taste) {
    const field = (name) => this.form.querySelector(`[name=${name}]`);
    [field("length").value, field("text").value, field("replays").checked] = [clock(taste.seconds), taste.text, taste.replays];
    const offered = this.#selects.map(({ dataset }) => dataset.label);
    for (const wish in this.#absent) this.#absent[wish] = taste[wish].filter((label) => !offered.includes(label));
    for (const select of this.#selects) select.value = Object.keys(this.#absent).find((wish) => taste[wish].includes(select.dataset.label)) ?? "";
    this.#choose();
  }

  /** The clips on show are for another taste, so they can't be kept. Gives the new turn. */
  #outdate() {
    this.#part("keep")?.setAttribute("disabled", "");
    this.#part("summary").replaceChildren("Choosing…");
    return ++this.#asked;
  }

  async #choose() {
    const [summary, turn] = [this.#part("summary"), this.#outdate()];
    for (const group of this.querySelectorAll(".taste")) {
      const count = [...group.querySelectorAll("select")].filter(({ value }) => value).length;
      group.querySelector(".count").textContent = count ? `${count} set` : "";
    }
    if (!this.form.checkValidity()) return summary.replaceChildren("Write the length as 5 or 1:30.");
    const taste = this.#taste;
    const { clips = [], seconds, message } = await call("POST", "/api/v1/highlights/", { ...JSON.parse(this.dataset.source), ...taste }).catch((error) => error);
    if (turn !== this.#asked || this.#lifetime.signal.aborted) return;
    const play = (index) => () => {
      this.preview.goTo(index);
      this.preview.setPlaying(true);
    };
    this.list.replaceChildren(...clips.map((clip, index) => clipRow(clip, play(index))));
    htmx.process(this.list);
    this.preview.show(clips);
    this.#part("keep")?.toggleAttribute("disabled", !clips.length);
    const short = seconds < 0.95 * taste.seconds ? " Nothing else stands out or fits, so it is shorter than you asked." : "";
    const found = `${clips.length} clip${clips.length === 1 ? "" : "s"}, ${clock(Math.round(seconds))} in all.${short}`;
    summary.replaceChildren(message ?? (clips.length ? found : "Nothing stands out, or fits this length. Say what to look for, or favour a label."));
  }

  async #keep() {
    const title = `Highlights of ${this.dataset.name}`.slice(0, 200);
    navigate((await call("POST", "/api/v1/reels/", { title, clips: this.preview.clips })).url);
  }

  async #savePreset(form) {
    await call("POST", "/api/v1/presets/", { name: form.elements.name.value, taste: this.#taste });
    form.reset();
    this.#showPresets((await call("GET", "/api/v1/presets/?page_size=500")).results);
  }

  #showPresets(presets) {
    const chip = ({ id, name, taste }) => {
      const forget = () => this.#attempt(call("DELETE", `/api/v1/presets/${id}/`).then(() => made.remove()));
      const use = element("button", { type: "button", className: "quiet", dir: "auto", onclick: () => this.#apply(taste) }, name);
      const made = element("li", {}, use, iconButton("close", `Forget ${name}`, forget));
      return made;
    };
    this.#part("presets").querySelector("ul").replaceChildren(...presets.map(chip));
  }
}

customElements.define("highlights-page", HighlightsPage);
