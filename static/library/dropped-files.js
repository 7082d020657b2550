// What cameras, editors and file managers leave beside videos in a folder.
const SIDE_FILE =
  /\.(jpe?g|png|gif|webp|heic|tiff?|bmp|thm|lrv|lrf|xml|xmp|txt|csv|pdf|json|ini|db|srt|vtt|wav|mp3|aae|bim|cpi|mpl|bdm|ifo|bup|docx?|xlsx?|zip)$/i;

export function isSideFile(path) {
  return SIDE_FILE.test(path) || path.split("/").some((part) => /^(\.|__MACOSX$)/.test(part));
}

/** Each dropped file, and each file under a dropped folder, with its path there. */
export async function droppedFiles(transfer) {
  // The items can only be read before the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) found.push(...(await filesUnder(entry)));
    else found.push({ file, path: "" });
  }
  return found;
}

async function filesUnder(folder) {
  const reader = folder.createReader();
  const found = [];
  // A reader gives at most a hundred entries at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    for (const entry of batch) {
      if (entry.isDirectory) found.push(...(await filesUnder(entry)));
      else found.push({ file: await new Promise(entry.file.bind(entry)), path: entry.fullPath });
    }
  }
  return found.sort((a, b) => a.path.localeCompare(b.path, undefined, { numeric: true }));
}
