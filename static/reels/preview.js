// Plays clips in turn from their own videos. While one plays, the next waits in a hidden player.
import { element, isTyping } from "../common/dom.js";
import { clock } from "../library/timecode.js";

const KEYS = { " ": "toggle", k: "toggle", ArrowUp: "back", ArrowDown: "on" };
const INTO_THE_FRAME = 0.002;

export const secondsOf = (clips) => clips.reduce((total, { start, end }) => total + end - start, 0);

/** A row for a list of clips. */
export function clipRow(clip, onclick, ...buttons) {
  const { thumbnail_url: src, start, end, reasons, title, video } = clip;
  const picture = src ? [element("img", { src, alt: "", loading: "lazy", draggable: false })] : [];
  const length = element("span", { className: "length" }, `${(end - start).toFixed(1)} s`);
  const still = element("button", { className: "still", ariaLabel: `Play ${title} from ${clock(start)}`, onclick }, ...picture, length);
  const source = title === null ? "Its video is in the bin, or shut to you" : element("a", { href: `/videos/${video}/?t=${start}` }, `${title} at ${clock(start)}`);
  const about = element("div", { className: "grow" }, element("p", { dir: "auto" }, reasons.join(" · ") || title || "Clip"), element("div", { className: "hint", dir: "auto" }, source));
  return element("li", {}, still, about, element("div", { className: "tools" }, ...buttons));
}

export class Preview {
  clips = [];
  index = 0;
  #isPlaying = false;
  #frame = 0;

  constructor(root, onClip, signal) {
    Object.assign(this, { root, onClip });
    [this.video, this.spare] = root.querySelectorAll("video");
    this.scrubber = root.querySelector(".transport input");
    const actions = {
      toggle: () => this.setPlaying(!this.#isPlaying),
      back: () => this.goTo(this.index - 1),
      on: () => this.goTo(this.index + 1),
    };
    for (const button of root.querySelectorAll("[data-do]")) button.onclick = actions[button.dataset.do];
    for (const video of [this.video, this.spare]) Object.assign(video, { onclick: actions.toggle, ontimeupdate: () => this.#follow() });
    this.scrubber.oninput = () => this.#scrub(+this.scrubber.value);
    const onKey = (event) => {
      const pressesButton = event.key === " " && event.target.matches("button, summary, [type=checkbox]");
      if (!KEYS[event.key] || isTyping(event) || pressesButton) return;
      event.preventDefault();
      actions[KEYS[event.key]]();
    };
    document.addEventListener("keydown", onKey, { signal });
    signal.addEventListener("abort", () => {
      this.setPlaying(false);
      for (const video of [this.video, this.spare]) {
        video.removeAttribute("src");
        video.load(); // Ends its download.
      }
    });
  }

  get clip() {
    return this.clips[this.index];
  }

  show(clips, index = 0) {
    this.clips = clips;
    this.goTo(index);
  }

  goTo(index, offset = 0) {
    this.index = Math.max(0, Math.min(index, this.clips.length - 1));
    const { clip } = this;
    if (clip && this.spare.cued === cueOf(clip) && !offset) [this.video, this.spare] = [this.spare, this.video];
    else if (clip) cue(this.video, clip, clip.start + offset);
    this.spare.pause();
    [this.video.hidden, this.spare.hidden, this.video.cued] = [!clip?.stream_url, true, null];
    const textContent = clip ? "This clip's video can't be played just now." : "No clips yet.";
    Object.assign(this.root.querySelector(".waiting"), { textContent, hidden: !this.video.hidden });
    const next = this.clips[this.index + 1];
    if (next) cue(this.spare, next, next.start);
    this.onClip(this.index);
    this.setPlaying(this.#isPlaying && Boolean(clip));
  }

  /** Any time of the clip's video, for trimming. */
  showFrame(time) {
    this.setPlaying(false);
    this.video.currentTime = time + INTO_THE_FRAME;
  }

  setPlaying(isPlaying) {
    const starts = isPlaying && !this.#isPlaying;
    this.#isPlaying = isPlaying;
    if (starts && this.clip && this.#isOver() && this.index === this.clips.length - 1) return this.goTo(0);
    if (isPlaying) this.video.play().catch(() => {}); // A pause that comes first rejects it.
    else this.video.pause();
    this.root.classList.toggle("playing", isPlaying);
    this.root.querySelector(".play").ariaLabel = isPlaying ? "Pause" : "Play";
    this.#follow();
  }

  #isOver() {
    const { video, clip } = this;
    return !clip.stream_url || (!video.seeking && (video.ended || video.currentTime >= clip.end - 0.5 / clip.frame_rate));
  }

  #follow() {
    cancelAnimationFrame(this.#frame);
    const { clip, clips, index } = this;
    if (this.#isPlaying && clip && this.#isOver()) return index + 1 < clips.length ? this.goTo(index + 1) : this.setPlaying(false);
    const within = clip ? Math.max(0, Math.min(clip.end, this.video.currentTime) - clip.start) : 0;
    const [time, total] = [secondsOf(clips.slice(0, index)) + within, secondsOf(clips)];
    Object.assign(this.scrubber, { max: total, value: time });
    this.root.querySelector(".timecode").textContent = `${clock(time)} / ${clock(Math.round(total))}`;
    if (this.#isPlaying) this.#frame = requestAnimationFrame(() => this.#follow());
  }

  #scrub(time) {
    let index = 0;
    for (; index < this.clips.length - 1 && time >= secondsOf([this.clips[index]]); index++) time -= secondsOf([this.clips[index]]);
    this.goTo(index, time);
  }
}

const cueOf = (clip) => `${clip.stream_url} ${clip.start}`;

function cue(video, clip, time) {
  if (!clip.stream_url) return;
  if (video.getAttribute("src") !== clip.stream_url) video.src = clip.stream_url;
  video.currentTime = time + INTO_THE_FRAME;
  video.cued = cueOf(clip);
}
