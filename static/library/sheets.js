// Sprite sheets: tiles in rows of eight.
import { element } from "../common/dom.js";

const COLUMNS = 8;
const KEPT = 60;
const sheets = new Map();

const whole = (src) =>
  new Promise((resolve, reject) => element("img", { src, onload: ({ target }) => resolve(target), onerror: reject }));

/** Decoded beforehand and kept, since decoding and scaling many sheets would hold up a frame. */
async function shrunk(url, tileWidth) {
  const jpeg = await (await fetch(url)).blob();
  return createImageBitmap(jpeg, { resizeWidth: tileWidth * COLUMNS, resizeQuality: "medium" });
}

function load(url, tileWidth) {
  const sheet = {};
  (tileWidth ? shrunk(url, tileWidth) : whole(url)).then(
    (image) => Object.assign(sheet, { image }).onLoad?.(),
    () => {}, // Its tiles stay blank.
  );
  return sheet;
}

/** The tile's place, as drawImage wants it, or null until the sheet has loaded. Without `tileWidth`, it is full size. */
export function tile(url, count, index, onLoad, tileWidth) {
  const key = `${tileWidth} ${url}`;
  const sheet = sheets.get(key) ?? load(url, tileWidth);
  sheets.delete(key);
  sheets.set(key, sheet);
  if (sheets.size > KEPT) sheets.delete(sheets.keys().next().value);
  const { image } = sheet;
  if (!image) {
    sheet.onLoad = onLoad;
    return null;
  }
  const width = image.width / COLUMNS;
  const height = image.height / Math.ceil(count / COLUMNS);
  const at = Math.max(0, Math.min(count - 1, Math.floor(index)));
  return [image, (at % COLUMNS) * width, Math.floor(at / COLUMNS) * height, width, height];
}

export function showTile(canvas, place) {
  [canvas.width, canvas.height] = place.slice(3);
  canvas.getContext("2d").drawImage(...place, 0, 0, canvas.width, canvas.height);
}
