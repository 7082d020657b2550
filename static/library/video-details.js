// The panel beside the player: status, title, sport, tags and notes.
import { call } from "../common/api.js";
import { element, toast } from "../common/dom.js";

const TYPING_MS = 700;
const percent = (share) => `${Math.floor(share * 100)}%`;

export class VideoDetails {
  #state;
  #unsaved = new Set();
  #saving = Promise.resolve();

  constructor(root, url, { onSaved, signal }) {
    Object.assign(this, { root, url, onSaved });
    this.sport = root.querySelector("#sport");
    this.fields = [...root.querySelectorAll("#title, #notes, #recorded")];
    this.collection = root.querySelector("#collection");
    this.tagInput = root.querySelector("#tag");
    if (this.tagInput) this.#allowEditing(signal);
  }

  show(state) {
    const before = this.#state;
    this.#state = state;
    for (const field of this.fields) {
      const inUse = this.#unsaved.has(field) || (before && field === document.activeElement);
      if (!inUse) field.value = state[field.name] ?? "";
    }
    this.root.querySelector("[data-text=title]").textContent = state.title;
    document.title = `${state.title} · Sideline`;
    this.#part("picture").textContent = state.width
      ? `${state.width} × ${state.height}, ${+state.frame_rate.toFixed(2)} fps, ${state.codec.toUpperCase()}`
      : "Not known";
    const changed = (...keys) => keys.some((key) => JSON.stringify(before?.[key]) !== JSON.stringify(state[key]));
    this.#showStatus(state, changed("error", "warnings"));
    if (changed("sport", "sport_source", "suggested_sport", "confidence", "status")) this.#showSport(state);
    if (changed("tags")) this.#showTags(state);
    if (this.collection) this.collection.value = state.collection ?? "";
    if (changed("details") && !this.#part("details").contains(document.activeElement)) {
      this.#part("details").replaceChildren(...Object.entries(state.details).map((pair) => this.#detail(...pair)));
    }
  }

  #part(name) {
    return this.root.querySelector(`[data-part=${name}]`) ?? element("span"); // Some roles lack some.
  }

  #showStatus({ job, status, error, warnings }, problemsChanged) {
    const working = status === "queued" || status === "analysing";
    this.#part("job").hidden = !working;
    if (working) {
      const doing = job.activity ? `${job.activity}, ${percent(job.progress)}` : "Waiting for a worker";
      this.#part("job").querySelector("p").textContent = doing;
      this.#part("job").querySelector("progress").value = job.progress;
    }
    this.#part("reanalyse").disabled = working;
    this.#part("retry").hidden = status !== "failed";
    if (job) this.#part("retry").dataset.call = `POST /api/v1/jobs/${job.id}/retry/`;
    if (problemsChanged) {
      const problems = [error, ...warnings].filter(Boolean);
      this.#part("problems").replaceChildren(...problems.map((text) => element("p", { className: "notice bad" }, text)));
    }
  }

  #showSport({ sport, sport_source: source, suggested_sport: suggested, confidence, status }) {
    const nameOf = (slug) => [...this.sport.options].find(({ value }) => value === slug)?.text;
    this.sport.value = sport ?? (source === "person" ? "" : "undecided");
    const noSport = suggested ? `Unsure. It may be ${nameOf(suggested)}.` : "No sport was found.";
    this.#part("verdict").textContent = {
      "": status === "failed" ? "" : "A first answer comes in a few seconds.",
      glance: `${sport ? "From a first look." : "No sport at first look."} The full analysis will check it.`,
      model: sport ? `Named by the model, ${percent(confidence)} sure.` : noSport,
      person: "Set by a person. Analysis won't change it.",
    }[source];
    Object.assign(this.#part("accept"), {
      hidden: source !== "model" || sport,
      textContent: suggested ? `It is ${nameOf(suggested)}` : "Confirm: no sport",
      onclick: () => this.#save("PUT", "sport/", () => ({ sport: suggested })),
    });
    this.#part("withdraw").hidden = source !== "person";
  }

  #showTags({ tags }) {
    const chips = tags.map((tag) => {
      const link = element("a", { href: `/?${new URLSearchParams({ tag })}`, dir: "auto" }, tag);
      const onclick = () => this.#saveTags((current) => current.filter((other) => other !== tag));
      const remove = element("button", { className: "quiet", ariaLabel: `Remove the tag ${tag}`, onclick }, "×");
      return element("li", {}, link, this.tagInput ? remove : "");
    });
    this.#part("tags").replaceChildren(...chips);
    htmx.process(this.#part("tags"));
  }

  #detail(name, value) {
    const field = (text, ariaLabel) => element("input", { value: text, ariaLabel, placeholder: ariaLabel, readOnly: !this.tagInput, dir: "auto" });
    return element("div", { className: "pair" }, field(name, "Field"), field(value, "Value"));
  }

  #allowEditing(signal) {
    const details = this.#part("details");
    this.#part("add-detail").onclick = () => details.appendChild(this.#detail("", "")).firstChild.focus();
    details.onchange = () => {
      const pairs = [...details.children].map((row) => [...row.children].map(({ value }) => value.trim()));
      this.#save("PATCH", "", () => ({ details: Object.fromEntries(pairs.filter((pair) => pair.every(Boolean))) }));
    };
    this.collection?.addEventListener("change", () => {
      const move = { ids: [this.#state.id], action: "move", collection: this.collection.value || null };
      call("POST", "/api/v1/videos/bulk/", move).catch((error) => {
        toast(`Not moved. ${error.message}`);
        this.show(this.#state);
      });
    });
    this.sport.onchange = async () => {
      const sport = this.sport.value || null;
      if (!(await this.#save("PUT", "sport/", () => ({ sport })))) this.#showSport(this.#state);
    };
    this.#part("withdraw").onclick = () => this.#save("DELETE", "sport/", () => undefined);
    this.tagInput.onchange = async () => {
      const typed = this.tagInput.value;
      this.tagInput.value = "";
      if (!(await this.#saveTags((current) => [...current, ...typed.split(",")]))) this.tagInput.value = typed;
    };
    let typing;
    const saveText = () => this.#unsaved.forEach((field) => this.#saveField(field));
    for (const field of this.fields) {
      field.oninput = () => {
        this.#unsaved.add(field);
        clearTimeout(typing);
        typing = setTimeout(saveText, TYPING_MS);
      };
      field.onblur = () => {
        if (field.required && !field.value.trim()) field.value = this.#state[field.name];
        saveText();
      };
    }
    addEventListener("pagehide", saveText, { signal });
  }

  async #saveField(field) {
    const { name, value } = field;
    if (field.required && !value.trim()) return;
    const saved = await this.#save("PATCH", "", () => ({ [name]: field.type === "date" ? value || null : value }));
    if (saved && field.value === value) this.#unsaved.delete(field);
  }

  #saveTags(change) {
    return this.#save("PATCH", "", () => ({ tags: change(this.#state.tags) }));
  }

  /** Saves go one at a time, so that each builds on the one before. Resolves to whether it worked. */
  #save(method, path, makeBody) {
    const note = (textContent, className) => Object.assign(this.#part("saved"), { textContent, className });
    note("Saving…", "hint");
    return (this.#saving = this.#saving.then(async () => {
      try {
        this.onSaved(await call(method, this.url + path, makeBody()));
        note("Saved.", "hint");
        return true;
      } catch (error) {
        note(`Not saved. ${error.message}`, "error");
        toast(`Not saved. ${error.message}`);
        return false;
      }
    }));
  }
}
