// Keeps the estimate in step with the settings, and starts the run.
import { fieldsOf } from "../common/actions.js";
import { call } from "../common/api.js";
import { navigate } from "../common/dom.js";

function wanted(form) {
  const { facet, recipe } = form.dataset;
  const [promote, filter] = [form.querySelector("#promote").checked, form.querySelector("#similarity-filter").value];
  return { facet, recipe, settings: fieldsOf(form), promote, similarity_filter: filter };
}

function say(form, text, isRefusal) {
  Object.assign(form.querySelector("[data-part=estimate]"), { textContent: text, className: isRefusal ? "notice bad" : "" });
}

document.addEventListener("change", async ({ target: { form } }) => {
  if (form?.id !== "launch") return;
  const { refusal, summary } = await call("POST", "/api/v1/runs/estimate/", wanted(form)).catch((error) => ({ refusal: error.message }));
  say(form, refusal || summary, refusal);
  form.querySelector("button").disabled = Boolean(refusal);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "launch") return;
  event.preventDefault();
  form.inert = true;
  try {
    navigate((await call("POST", "/api/v1/runs/", wanted(form))).url);
  } catch (error) {
    say(form, error.message, true);
    form.inert = false;
  }
});
