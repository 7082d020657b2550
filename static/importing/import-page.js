import { fieldsOf } from "../common/actions.js";
import { call, sendFile } from "../common/api.js";
import { chooseFile, element } from "../common/dom.js";

async function showOutcome(output, waiting, work) {
  output.replaceChildren(element("p", { className: "hint" }, waiting));
  try {
    output.replaceChildren(element("p", { className: "notice" }, await work()));
    return true;
  } catch (error) {
    output.replaceChildren(element("p", { className: "notice bad" }, error.message));
    return false;
  }
}

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-estimate]") && target.form.reportValidity()) {
    const { form } = target;
    const estimate = async () => (await call("POST", "/api/v1/watched-folders/estimate/", fieldsOf(form))).summary;
    const confirm = form.querySelector("button.primary");
    confirm.disabled = !(await showOutcome(form.querySelector("output"), "Looking through the folder…", estimate));
    form.oninput = () => (confirm.disabled = true);
  }
  if (target.matches("[data-import-details]")) {
    const file = await chooseFile(".csv,.tsv,.txt");
    showOutcome(document.getElementById("details-outcome"), "Reading the sheet…", async () => {
      const { updated, unmatched } = await sendFile("/api/v1/videos/details/", file);
      const rest = unmatched.length ? ` No video matches ${unmatched.length} of its rows: ${unmatched.slice(0, 20).join("; ")}.` : "";
      return `Updated ${updated} video${updated === 1 ? "" : "s"}.${rest}`;
    });
  }
});
