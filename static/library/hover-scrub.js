// Moving the pointer across a card shows that part of its video.
import { element } from "../common/dom.js";
import { showTile, tile } from "./sheets.js";

const canvas = element("canvas", { isDecoration: true });
let latest;

function show() {
  const still = latest.target.closest?.("[data-preview]");
  if (!still) return canvas.remove();
  const box = still.getBoundingClientRect();
  const share = (latest.clientX - box.left) / box.width;
  const place = tile(still.dataset.preview, +still.dataset.tiles, share * still.dataset.tiles, show);
  if (!place) return canvas.remove();
  showTile(canvas, place);
  const context = canvas.getContext("2d");
  context.fillStyle = "#fff";
  context.fillRect(0, canvas.height - 3, share * canvas.width, 3);
  if (canvas.parentNode !== still) still.append(canvas);
}

document.addEventListener("pointermove", (event) => {
  latest = event;
  if (event.pointerType === "mouse") show();
});
