import { element } from "../common/dom.js";
import "./by-picture.js";

const REST_MS = 200;

// A hit plays, muted, while the pointer rests on it.
document.addEventListener("pointerover", ({ target, pointerType }) => {
  const still = target.closest("[data-stream]");
  if (!still || still.onpointerleave || pointerType !== "mouse") return;
  const { stream, start, end } = still.dataset;
  const video = element("video", { muted: true, playsInline: true });
  video.onplaying = () => still.append(video);
  video.ontimeupdate = () => video.currentTime >= end - 0.1 && (video.currentTime = start);
  const timer = setTimeout(() => {
    video.src = `${stream}#t=${start}`;
    video.play().catch(() => {}); // The pointer may leave before it starts.
  }, REST_MS);
  still.onpointerleave = () => {
    clearTimeout(timer);
    still.onpointerleave = null;
    video.remove();
    video.removeAttribute("src");
    video.load();
  };
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  document.getElementById("q").select();
});

// A phone shows the results first, and the filters on request.
const foldFilters = () => {
  if (matchMedia("(max-width: 900px)").matches) document.querySelector("details.filters")?.removeAttribute("open");
};
document.addEventListener("htmx:afterSettle", foldFilters);
foldFilters();

document.addEventListener("change", (event) => event.target.closest("[data-waits]") && event.stopPropagation(), true);
