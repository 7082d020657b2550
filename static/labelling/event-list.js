// A video's events as a list, in which people accept, correct and delete them.
import { call, sendFile } from "../common/api.js";
import { chooseFile, element, iconButton, toast } from "../common/dom.js";
import { titleOf } from "../library/lanes.js";
import { clock } from "../library/timecode.js";
import { addToReel, exportClip } from "../reels/taking.js";

const MAIN = ["replay", "rally", "tennis_event", "tagged"];
const AT_A_TIME = 100;

export class EventList {
  #events = [];
  #shown = AT_A_TIME;
  #chosen = null;

  constructor(root, video, player, facets) {
    Object.assign(this, { root, video, player, facets });
    this.mayEdit = "mayEdit" in root.dataset;
    this.select = root.querySelector("select");
    this.select.onchange = root.ontoggle = () => this.#draw();
    this.#part("more").onclick = () => this.#draw((this.#shown += AT_A_TIME));
    this.#part("import")?.addEventListener("click", () => this.#import());
  }

  showTimeline({ events }) {
    this.#events = events.filter(({ label }) => label).sort((a, b) => a.start - b.start);
    const names = new Map(this.#events.map(({ facet, facet_name }) => [`.${facet}`, facet_name]));
    const options = [["", "Tags, replays and rallies"], ["?", "Suggestions to review"], ...names];
    const { value } = this.select;
    this.select.replaceChildren(...options.map(([key, name]) => new Option(name, key, false, key === value)));
    const main = this.#events.filter(({ facet }) => MAIN.includes(facet));
    const suggested = main.filter((each) => each.suggested).length;
    this.#part("tally").textContent = `${main.length || ""}${suggested ? `, with ${suggested} to review` : ""}`;
    this.#draw();
  }

  #part(name) {
    return this.root.querySelector(`[data-part=${name}]`);
  }

  #draw() {
    if (!this.root.open) return;
    const { value } = this.select;
    const events = this.#events.filter((each) => (value.length > 1 ? `.${each.facet}` === value : MAIN.includes(each.facet) && (!value || each.suggested)));
    this.root.querySelector("[data-export]").dataset.facet = value.slice(1);
    // Drawing again would take a half-written note away.
    if (document.activeElement.matches(".event-rows input")) return;
    this.root.querySelector("ul").replaceChildren(...events.slice(0, this.#shown).map((each) => this.#row(each)));
    this.#part("none").hidden = events.length > 0;
    this.#part("more").hidden = events.length <= this.#shown;
  }

  #row(event) {
    const { id, start, end, suggested, details } = event;
    const onclick = () => {
      this.#chosen = id;
      this.player.transport.seek(start);
      this.player.timeline.select(event);
      this.#draw();
    };
    const more = [...(details.labels ?? []).map((pair) => pair.filter(Boolean).join(": ")), details.note].filter(Boolean);
    const name = element("span", { className: "grow", dir: "auto" }, titleOf(event), " ", element("span", { className: "hint" }, more.join(" · ")));
    const row = element("li", {}, element("button", { className: "quiet", onclick, title: "Go there" }, `${clock(start)} – ${clock(end)}`), name);
    if (!this.mayEdit) return row;
    const [url, clip] = [`/api/v1/events/${id}/`, { video: this.video, start, end, reasons: [event.name] }];
    if (suggested) row.append(this.#button("Accept", "POST", `${url}accept/`), this.#button("Reject", "DELETE", url));
    row.append(iconButton("plus", "Add to a reel", () => addToReel(clip)), iconButton("download", "Export as a clip", () => exportClip(clip)));
    if (!suggested) row.append(iconButton("bin", "Delete", () => this.#send("DELETE", url)));
    if (id === this.#chosen) row.append(this.#corrections(event, url));
    return row;
  }

  #corrections({ facet, label, name, details }, url) {
    const known = this.facets.find(({ slug }) => slug === facet)?.labels ?? [];
    const inUse = this.#events.filter((each) => each.facet === facet).map((each) => [each.label, each.name]);
    const labels = new Map([[label, name], ...known.map((each) => [each.slug, each.name]), ...inUse]);
    const options = [...labels].map(([slug, text]) => new Option(text, slug, false, slug === label));
    const change = (field) => ({ target }) => {
      target.blur();
      this.#send("PATCH", url, { [field]: target.value });
    };
    const edge = (text, field) => element("button", { onclick: () => this.#send("PATCH", url, { [field]: this.player.transport.time }) }, text);
    return element(
      "div",
      { className: "buttons corrections" },
      element("select", { ariaLabel: "Label", onchange: change("label") }, ...options),
      edge("Start at the playhead", "start"),
      edge("End at the playhead", "end"),
      element("input", { className: "grow", placeholder: "Note", ariaLabel: "Note", maxLength: 2000, value: details.note ?? "", onchange: change("note") }),
    );
  }

  #button(text, method, url) {
    return element("button", { onclick: () => this.#send(method, url) }, text);
  }

  async #send(method, url, data) {
    try {
      const saved = await call(method, url, data);
      this.#chosen = method === "PATCH" ? saved.id : null;
      this.player.timeline.select(this.#chosen && saved);
      this.#draw();
    } catch (error) {
      toast(`Not saved. ${error.message}`);
    }
  }

  async #import() {
    try {
      const { added, duplicates, outside } = await sendFile(`/api/v1/videos/${this.video}/events/import/`, await chooseFile(".xml,.csv,.tsv,.txt"));
      const rest = [duplicates && `${duplicates} were there already.`, outside && `${outside} lie outside this video.`];
      toast([`Added ${added} event${added === 1 ? "" : "s"}.`, ...rest].filter(Boolean).join(" "));
    } catch (error) {
      toast(error.message);
    }
  }
}
