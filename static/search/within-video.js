// Searching inside the open video, and from its current frame.
import { call } from "../common/api.js";
import { element, toast } from "../common/dom.js";
import { clock } from "../library/timecode.js";
import { searchByPicture } from "./by-picture.js";

const FRAME_WIDTH = 640;

export function searchWithin(form, id, player) {
  const [input, list] = [form.elements.within, form.querySelector("[data-part=found]")];

  async function find() {
    const q = input.value.trim();
    const url = `/api/v1/search/?${new URLSearchParams({ q, video: id, limit: 50 })}`;
    const { results } = q ? await call("GET", url) : { results: [] };
    if (q !== input.value.trim()) return;
    player.timeline.markHits(results);
    const chips = results.map(({ start, text }) =>
      element("button", { type: "button", title: text, onclick: () => player.transport.seek(start) }, clock(start)),
    );
    list.replaceChildren(...(q && !chips.length ? ["Nothing in this video matches."] : chips));
  }

  const run = () => find().catch((error) => toast(error.message));
  form.onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  input.oninput = () => input.value || run();
  if (input.value) run();

  form.querySelector("[data-part=like]").onclick = () => {
    const { video } = player;
    if (video.readyState < 2) return toast("There is no frame to search by yet.");
    const canvas = element("canvas", { width: FRAME_WIDTH, height: (FRAME_WIDTH * video.videoHeight) / video.videoWidth });
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    canvas.toBlob(searchByPicture, "image/jpeg", 0.92);
  };
}
