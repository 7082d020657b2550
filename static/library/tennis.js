// Draws the court and the players over the picture, and skips the time between rallies.
import { call } from "../common/api.js";
import { toast } from "../common/dom.js";

const RATE = 8;
const WINDOW_SECONDS = 60;
const TRAIL = 2 * RATE;
const INKS = ["#ffd54a", "#ff8ad8"];

export class Tennis {
  #rallies = [];
  #windows = new Map();

  constructor(player, video) {
    Object.assign(this, { player, video });
    const part = (name) => player.root.querySelector(`[data-part=${name}]`);
    [this.switches, this.skips, this.draws] = ["switches", "rallies-only", "show-tracks"].map(part);
    this.canvas = player.root.querySelector(".tracks");
    player.onTime = (time) => {
      if (this.skips.checked && player.transport.direction > 0) this.#skip(time);
      if (this.draws.checked) this.#draw(time);
    };
    this.skips.onchange = () => {
      if (!this.skips.checked) return;
      player.transport.play();
      // Without waiting for the next frame, so that none from between two rallies is shown.
      player.onTime(player.transport.time);
    };
    this.draws.onchange = () => {
      this.canvas.hidden = !this.draws.checked;
      player.onTime(player.transport.time);
    };
  }

  showVideo({ sport }) {
    this.switches.hidden = sport !== "tennis";
  }

  showTimeline({ events }) {
    this.#rallies = events.filter(({ facet, label }) => facet === "rally" && label);
    this.#windows.clear();
    Object.assign(this.skips, { disabled: !this.#rallies.length, checked: this.skips.checked && this.#rallies.length > 0 });
    this.skips.parentNode.title = this.#rallies.length ? "" : "No rallies were found. That needs sound, and the whole court in view.";
  }

  #skip(time) {
    const { transport, video } = this.player;
    const next = this.#rallies.find(({ end }) => end > time);
    if (!next) transport.pause();
    else if (next.start > time + 0.25 && !video.seeking) transport.seek(next.start);
  }

  #tracksAt(time) {
    const start = Math.floor(time / WINDOW_SECONDS) * WINDOW_SECONDS;
    if (!this.#windows.has(start)) {
      this.#windows.set(start, []);
      call("GET", `/api/v1/videos/${this.video}/tracks/?start=${start}&end=${start + WINDOW_SECONDS}`).then(
        (tracks) => {
          this.#windows.set(start, tracks);
          this.#draw(this.player.transport.time);
        },
        (error) => toast(error.message),
      );
    }
    return this.#windows.get(start);
  }

  #draw(time) {
    const { canvas } = this;
    const { videoWidth, videoHeight } = this.player.video;
    [canvas.width, canvas.height] = [1280, (1280 * videoHeight) / videoWidth || 720];
    this.#tracksAt(time + 3);
    const track = this.#tracksAt(time).find(({ start, end }) => start <= time && time < end);
    if (!track) return;
    const context = canvas.getContext("2d");
    const place = Math.max(0, (time - track.start) * RATE - 0.5);
    const [index, share] = [Math.floor(place), place % 1];
    const scaled = (values) => values.map((value, n) => value * (n % 2 ? canvas.height : canvas.width));
    const now = (list) => list[index] && scaled(list[index].map((value, n) => value + share * ((list[index + 1]?.[n] ?? value) - value)));
    const [a, b, c, d, e, f, g, h] = now(track.corners);
    Object.assign(context, { strokeStyle: "#3ecf9a", lineWidth: 3, lineJoin: "round" });
    context.stroke(new Path2D(`M${a} ${b}L${c} ${d} ${g} ${h} ${e} ${f}z`));
    track.boxes.forEach((boxes, player) => {
      if (!boxes[index]) return;
      const [left, top, right, bottom] = now(boxes);
      context.strokeStyle = INKS[player];
      context.strokeRect(left, top, right - left, bottom - top);
      const feet = boxes.slice(Math.max(0, index - TRAIL), index + 1).filter(Boolean).map(scaled);
      context.stroke(new Path2D(`M${feet.map((box) => `${(box[0] + box[2]) / 2} ${box[3]}`).join(" ")}`));
    });
  }
}
