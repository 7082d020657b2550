// One example in the grid, and the closer look at it.
import { element } from "../common/dom.js";
import { clock } from "../library/timecode.js";

export function makeTile(example) {
  const { pictures, kind, name } = example;
  const picture = element("img", { src: pictures[pictures.length >> 1], alt: name, draggable: false });
  const still = element("div", { className: "still upright" }, picture, element("span", { className: "tick" }));
  if (kind === "clip" || kind === "sound") still.append(element("span", { className: "length" }, kind));
  still.onpointermove = ({ clientX }) => {
    const { left, width } = still.getBoundingClientRect();
    const wanted = pictures[Math.floor(((clientX - left) / width) * pictures.length)];
    if (wanted && wanted !== picture.getAttribute("src")) picture.src = wanted;
  };
  return element("li", { role: "option", title: name }, still, element("p", { className: "facts" }));
}

/** `nameOf` spells a label's slug, or null for no label. */
export function describe(tile, example, { answer, label, isWaiting }, { nameOf, hasFailed }) {
  const pill = (text, className = "") => element("span", { className: `pill ${className}` }, text);
  const isAnswered = answer === "labelled" || answer === "none";
  const facts = [];
  if (isAnswered) facts.push(pill(`✓ ${nameOf(label)}`, "accent"));
  if (answer === "rejected") facts.push(pill("Irrelevant"));
  const differs = answer === "unlabelled" || (isAnswered && example.suggestion !== label);
  if (example.certainty !== null && differs) {
    facts.push(element("span", {}, `${nameOf(example.suggestion)}? ${Math.floor(example.certainty * 100)}%`));
  }
  const problem = isWaiting ? hasFailed && "Not saved" : example.clashed && `${example.answered_by ?? "Someone"} was first`;
  if (problem) facts.push(element("span", { className: "error" }, problem));
  tile.dataset.answer = answer;
  tile.lastChild.replaceChildren(...facts);
}

export function lookCloser(dialog, example) {
  const { kind, media_url: url, pictures, start, end, video, name } = example;
  const span = start === null ? "" : `#t=${start}${end === null ? "" : `,${end}`}`;
  const shown = url && kind === "clip" ? [] : pictures.map((src) => element("img", { src, alt: "" }));
  if (url) shown.push(element(kind === "sound" ? "audio" : "video", { src: url + span, controls: true, autoplay: true }));
  const source = video ? element("a", { href: `/videos/${video}/?t=${start ?? 0}`, target: "_blank" }, `${name} at ${clock(start ?? 0)}`) : name;
  const close = element("button", { onclick: () => dialog.close(), autofocus: true }, "Close");
  const heading = element("div", { className: "heading" }, element("p", { className: "grow", dir: "auto" }, source), close);
  dialog.replaceChildren(heading, element("div", { className: "shown" }, ...shown));
  dialog.onclose = () => dialog.replaceChildren();
  dialog.showModal();
}
