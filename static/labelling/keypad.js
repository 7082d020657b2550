// Tagging events by hot key, while the video plays.
import { call } from "../common/api.js";
import { element, iconButton, isTyping, toast } from "../common/dom.js";
import { clock } from "../library/timecode.js";

const FREE_KEYS = [..."123456789abcdghstuvxyz"];

export class Keypad {
  #keys = [];

  constructor(root, video, player, signal) {
    Object.assign(this, { root, video, player });
    this.#part("add").onclick = () => this.#addRow().querySelector("[name=name]").focus();
    root.querySelector("form").onsubmit = (event) => {
      event.preventDefault();
      this.#save().catch((error) => toast(error.message));
    };
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    call("GET", "/api/v1/keypad/").then(({ keys }) => this.#show(keys), (error) => toast(error.message));
  }

  #part(name) {
    return this.root.querySelector(`[data-part=${name}]`);
  }

  #rows() {
    return [...this.root.querySelectorAll(".keypad > div")];
  }

  #show(keys) {
    this.#keys = keys;
    const button = (each) => element("button", { onclick: () => this.#tag(each) }, element("kbd", {}, each.key.toUpperCase()), each.name);
    this.#part("pad").replaceChildren(...keys.map(button));
    this.#rows().forEach((row) => row.remove());
    (keys.length ? keys : [undefined]).forEach((each) => this.#addRow(each));
    this.#part("setup").open = !keys.length;
  }

  #addRow(each) {
    const taken = this.#rows().map((row) => row.firstChild.value);
    const { key, name, lead, lag } = each ?? { key: FREE_KEYS.find((free) => !taken.includes(free)), name: "", lead: 5, lag: 3 };
    const seconds = (field, value) => element("input", { type: "number", name: field, ariaLabel: field, value, min: 0, max: 600, step: "any", required: true });
    const row = element(
      "div",
      {},
      element("select", { name: "key", ariaLabel: "Key" }, ...FREE_KEYS.map((free) => new Option(free.toUpperCase(), free, false, free === key))),
      element("input", { name: "name", ariaLabel: "Event", value: name, maxLength: 80, placeholder: "Goal", required: true, dir: "auto" }),
      seconds("lead", lead),
      seconds("lag", lag),
      iconButton("close", "Remove this key", () => row.remove()),
    );
    this.#part("rows").append(row);
    return row;
  }

  async #save() {
    const keys = this.#rows().map((row) => Object.fromEntries([...row.querySelectorAll("[name]")].map(({ name, value }) => [name, value])));
    this.#show((await call("PUT", "/api/v1/keypad/", { keys })).keys);
  }

  async #tag({ name, lead, lag }) {
    const { time } = this.player.transport;
    const status = this.root.querySelector("[role=status]");
    try {
      const { id } = await call("POST", "/api/v1/events/", { video: this.video, name, start: Math.max(0, time - lead), end: time + lag });
      const onclick = () => call("DELETE", `/api/v1/events/${id}/`).then(() => status.replaceChildren("Removed."), (error) => toast(error.message));
      status.replaceChildren(`Tagged ${name} at ${clock(time)}. `, element("button", { onclick }, "Undo"));
    } catch (error) {
      const text = `${name} at ${clock(time)} was not saved. ${error.message}`;
      status.replaceChildren(element("span", { className: "error" }, text));
      toast(text);
    }
  }

  #onKey(event) {
    const pressed = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? event.key.toLowerCase();
    const found = this.#keys.find(({ key }) => key === pressed);
    if (!found || !this.root.open || isTyping(event) || event.repeat) return;
    event.preventDefault();
    this.#tag(found);
  }
}
