// Sends chosen or dropped files to become examples.
import { element, toast } from "../common/dom.js";
import { droppedFiles } from "../library/dropped-files.js";
import { request } from "../library/tus.js";

const IMPORTS = "/api/v1/example-imports/";
const FILES_AT_ONCE = 100;
const BYTES_AT_ONCE = 64 * 1024 ** 2;

function inParts(chosen) {
  const parts = [];
  let bytes = Infinity;
  for (const each of chosen) {
    bytes += each.file.size;
    if (bytes > BYTES_AT_ONCE || parts.at(-1).length === FILES_AT_ONCE) {
      parts.push([]);
      bytes = each.file.size;
    }
    parts.at(-1).push(each);
  }
  return parts;
}

class ExampleImport extends HTMLElement {
  #lifetime;

  connectedCallback() {
    this.#lifetime = new AbortController();
    for (const input of this.querySelectorAll("input[type=file]")) {
      this.querySelector(`[data-pick=${input.name}]`).onclick = () => input.click();
      input.onchange = () => {
        this.#send([...input.files].map((file) => ({ file, path: file.webkitRelativePath })));
        input.value = "";
      };
    }
    // On this page a drop is examples, so it must not reach the upload tray.
    const onDrag = async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      this.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop") this.#send(await droppedFiles(event.dataTransfer));
    };
    const options = { capture: true, signal: this.#lifetime.signal };
    for (const name of ["dragover", "dragleave", "drop"]) addEventListener(name, onDrag, options);
  }

  disconnectedCallback() {
    this.#lifetime.abort();
  }

  async #send(chosen) {
    if (!chosen.length) return toast("There are no files in that folder.");
    const label = this.querySelector("select").value;
    const frameRate = this.querySelector("#frame-rate").value || 24;
    const first = { facet: this.dataset.facet, label: label === "-" ? "" : label, unlabelled: label === "-", frame_rate: frameRate };
    const parts = inParts(chosen);
    const progress = element("progress", { max: parts.length, value: 0, ariaLabel: "Sent" });
    const note = element("div", { className: "hint" }, `Sending ${chosen.length} file${chosen.length === 1 ? "" : "s"}…`, progress);
    const stay = (event) => event.preventDefault();
    this.querySelector("output").append(note);
    addEventListener("beforeunload", stay);
    try {
      let url = IMPORTS;
      for (const [done, part] of parts.entries()) {
        const form = new FormData();
        for (const field of Object.entries({ ...(done ? {} : first), more: done < parts.length - 1 })) form.append(...field);
        for (const { file, path } of part) {
          form.append("file", file);
          form.append("path", path.replace(/^\//, "") || file.name);
        }
        const bytes = part.reduce((sum, { file }) => sum + file.size, 1);
        const onProgress = (sent) => (progress.value = done + Math.min(1, sent / bytes));
        const { id } = JSON.parse((await request("POST", url, { body: form, onProgress })).response);
        url = `${IMPORTS}${id}/files/`;
      }
      note.remove();
    } catch (error) {
      const reason = error.status ? error.message : "The connection was lost, or a file can't be read.";
      Object.assign(note, { className: "notice bad", textContent: `Nothing was imported. ${reason}` });
      if (!this.isConnected) toast(note.textContent);
    } finally {
      removeEventListener("beforeunload", stay);
    }
  }
}

customElements.define("example-import", ExampleImport);
