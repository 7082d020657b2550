// Playing, shuttling and stepping a <video>, as an editor's deck does.
import { frameAt } from "./timecode.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8, 16];
const INTO_THE_FRAME = 0.002;

export class Transport {
  duration = 0;
  frameRate = 25;
  speed = 1;
  #rewinding = null;

  constructor(video, onChange) {
    this.video = video;
    this.onChange = onChange;
  }

  get time() {
    return Math.min(this.video.currentTime, this.#lastFrame);
  }

  get direction() {
    return this.#rewinding ? -1 : this.video.paused ? 0 : 1;
  }

  get #lastFrame() {
    return Math.max(0, this.duration - 0.5 / this.frameRate);
  }

  seek(time) {
    this.video.currentTime = Math.max(0, Math.min(time + INTO_THE_FRAME, this.#lastFrame));
    this.onChange();
  }

  step(frames) {
    this.pause();
    this.seek((frameAt(this.time, this.frameRate) + frames) / this.frameRate);
  }

  pause() {
    clearInterval(this.#rewinding);
    this.#rewinding = null;
    this.video.pause();
    this.onChange();
  }

  play() {
    this.pause();
    if (this.time >= this.#lastFrame - INTO_THE_FRAME) this.seek(0);
    this.video.play().catch(() => {}); // A pause that comes first rejects it, which is no fault.
  }

  setSpeed(speed) {
    this.video.playbackRate = this.video.defaultPlaybackRate = this.speed = speed;
    this.onChange();
  }

  changeSpeed(steps) {
    this.setSpeed(SPEEDS[SPEEDS.indexOf(this.speed) + steps] ?? this.speed);
  }

  /** J and L: the first press moves at normal speed, and each further one doubles it. */
  shuttle(direction) {
    const faster = SPEEDS.find((speed) => speed >= this.speed * 2) ?? this.speed;
    this.setSpeed(this.direction === direction ? faster : 1);
    if (this.direction === direction) return;
    if (direction > 0) return this.play();
    this.pause();
    // Browsers can't play backward, so seek as often as the decoder keeps up.
    let [position, before] = [this.time, performance.now()];
    this.#rewinding = setInterval(() => {
      const now = performance.now();
      position -= ((now - before) / 1000) * this.speed;
      before = now;
      if (!this.video.seeking || position <= 0) this.seek(position);
      if (position <= 0) this.pause();
    }, 40);
  }
}
