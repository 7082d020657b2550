// Taking footage away, from any page: into a reel, as a clip, or as a timeline.
import { call, reasonIn } from "../common/api.js";
import { element, navigate, saveAs, toast } from "../common/dom.js";

const POLL_MS = 500;
const FOLDER = "sideline-editors-folder";

export const foundBy = (words) => (words ? [`Found by “${words}”`] : []);

export async function addToReel(clip) {
  const finish = (request) =>
    request.then(
      (reel) => {
        dialog.close();
        toast(`Added to ${reel.title}.`, ["Open", () => navigate(reel.url)]);
      },
      (error) => toast(error.message),
    );
  const title = element("input", { className: "grow", placeholder: "A new reel's name", ariaLabel: "A new reel's name", maxLength: 200, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    finish(call("POST", "/api/v1/reels/", { title: title.value, clips: [clip] }));
  };
  const { results } = await call("GET", "/api/v1/reels/?mine=true&page_size=8");
  const choice = (reel) => element("button", { dir: "auto", onclick: () => finish(call("POST", `/api/v1/reels/${reel.id}/clips/`, clip)) }, reel.title);
  const form = element("form", { className: "buttons", onsubmit }, title, element("button", { className: "primary" }, "Make it"));
  const cancel = element("button", { className: "quiet end", onclick: () => dialog.close() }, "Cancel");
  const heading = element("div", { className: "heading" }, element("h2", {}, "Add to a reel"), cancel);
  const body = element("div", { className: "stack" }, heading, ...results.map(choice), form);
  const dialog = element("dialog", { className: "panel reel-choice", closedBy: "any", onclose: () => dialog.remove() }, body);
  document.body.append(dialog);
  dialog.showModal();
  (body.children[1].matches("button") ? body.children[1] : title).focus();
}

export async function exportClip({ video, start, end }) {
  const note = element("p", {}, "Cutting the clip…");
  document.getElementById("toasts").append(note);
  try {
    let render = await call("POST", "/api/v1/renders/", { video, start, end });
    while (!render.file_url) {
      if (["failed", "cancelled"].includes(render.job.state)) throw new Error(render.error || "The clip was cancelled.");
      note.textContent = `Cutting the clip… ${Math.floor(render.job.progress * 100)}%`;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      render = await call("GET", `/api/v1/renders/${render.id}/`);
    }
    saveAs(render.file_url);
  } catch (error) {
    toast(error.message);
  }
  note.remove();
}

document.addEventListener("click", ({ target }) => {
  const { toReel, words } = target.closest("[data-to-reel]")?.dataset ?? {};
  if (toReel) {
    const [video, start, end] = toReel.split(" ").map(Number);
    addToReel({ video, start, end, reasons: foundBy(words) });
  }
  const link = target.closest("[data-copy]")?.parentNode.querySelector("input");
  if (link) {
    link.value = new URL(link.value, location).href;
    link.select();
    // Over plain HTTP there is no clipboard, and the link is left selected.
    navigator.clipboard?.writeText(link.value).then(() => toast("The link is copied."));
  }
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.export) return;
  event.preventDefault();
  localStorage.setItem(FOLDER, form.elements.folder.value);
  const query = new URLSearchParams(new FormData(form));
  if (form.dataset.facet) query.set("facet", form.dataset.facet);
  await form.closest("reel-editor")?.saved;
  // Asked for once first, since a download that is refused says nothing.
  const url = `${form.dataset.export}?${query}`;
  const response = await fetch(url);
  if (response.ok) saveAs(url);
  else toast(reasonIn(await response.text(), response.status));
});

const recallFolder = () => document.querySelectorAll("[data-export] [name=folder]").forEach((field) => (field.value ||= localStorage.getItem(FOLDER) ?? ""));
document.addEventListener("htmx:afterSettle", recallFolder);
recallFolder();
