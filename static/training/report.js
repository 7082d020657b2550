// Opens a matrix cell's examples, and saves the matrix as a PNG.
import { element, toast } from "../common/dom.js";

const SCALE = 2;

function openExamples({ examples, title }) {
  const dialog = document.getElementById("cell");
  dialog.querySelector("#cell-title").textContent = title;
  dialog.showModal();
  dialog.querySelector("label-grid").showOnly(examples.split(","));
}

async function saveAsPng({ saveAsPng: src, name }) {
  const drawing = element("img", { src });
  await drawing.decode();
  const canvas = element("canvas", { width: SCALE * drawing.width, height: SCALE * drawing.height });
  canvas.getContext("2d").drawImage(drawing, 0, 0, canvas.width, canvas.height);
  element("a", { href: canvas.toDataURL(), download: name }).click();
}

document.addEventListener("click", ({ target }) => {
  const [cell, saver] = [target.closest("[data-examples]"), target.closest("[data-save-as-png]")];
  if (cell) openExamples(cell.dataset);
  if (saver) saveAsPng(saver.dataset).catch(() => toast("The picture can't be made. Try the SVG."));
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("g[data-examples]") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.stopImmediatePropagation(); // Or the grid would take it as an answer.
  openExamples(event.target.dataset);
});
