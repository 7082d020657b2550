// Controls that work by their data attributes, on any page.
import { call, sendFile } from "./api.js";
import { chooseFile, navigate, toast } from "./dom.js";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-call]");
  if (!button || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  try {
    await call(...button.dataset.call.split(" "), button.dataset.body && JSON.parse(button.dataset.body));
    if (button.dataset.then) navigate(button.dataset.then);
  } catch (error) {
    toast(error.message);
  }
});

document.addEventListener("click", async ({ target }) => {
  const { sendFile: url, accept, done } = target.closest("[data-send-file]")?.dataset ?? {};
  if (!url) return;
  sendFile(url, await chooseFile(accept)).then(() => toast(done), (error) => toast(error.message));
});

/** A form's fields as the API wants them. */
export function fieldsOf(form) {
  const valueOf = (field) => {
    if ("lines" in field.dataset) return field.value.split("\n").filter((line) => line.trim());
    if (field.type !== "checkbox") return field.value || ("keepEmpty" in field.dataset ? "" : null);
    if (!field.hasAttribute("value")) return field.checked;
    return new FormData(form).getAll(field.name);
  };
  return Object.fromEntries([...form.elements].filter((f) => f.name).map((f) => [f.name, valueOf(f)]));
}

document.addEventListener("submit", async (event) => {
  const { submitTo, confirm: question, done, then, thenOpen } = event.target.dataset;
  if (!submitTo) return;
  event.preventDefault();
  if (question && !confirm(question)) return;
  try {
    const saved = await call(...submitTo.split(" "), fieldsOf(event.target));
    if (done) toast(done);
    navigate(thenOpen === undefined ? (then ?? location.pathname + location.search) : saved.url);
  } catch (error) {
    toast(error.message);
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-navigate]")) navigate(target.value);
});

document.addEventListener("htmx:sendError", () => {
  toast("Sideline can't be reached. Check the connection and try again.");
});

document.addEventListener("htmx:afterSettle", () => {
  if (document.activeElement === document.body) {
    document.getElementById("main").focus({ preventScroll: true });
  }
});
