// Searching by a picture that is chosen, pasted or dropped.
import { sendFile } from "../common/api.js";
import { chooseFile, navigate, toast } from "../common/dom.js";

export function isOnePicture({ files }) {
  return files.length === 1 && files[0].type.startsWith("image/");
}

export async function searchByPicture(picture) {
  try {
    const { id } = await sendFile("/api/v1/search/pictures/", picture);
    navigate(`/search/?picture=${id}`);
  } catch (error) {
    toast(error.message);
  }
}

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-pick-picture]")) searchByPicture(await chooseFile("image/*"));
});

addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());

for (const [name, holder] of [["paste", "clipboardData"], ["drop", "dataTransfer"]]) {
  addEventListener(name, (event) => {
    // Spreadsheets put a picture on the clipboard beside the text that was copied.
    const isText = name === "paste" && event.clipboardData.types.includes("text/plain");
    if (name === "drop" && event.dataTransfer.files.length) event.preventDefault();
    if (isOnePicture(event[holder]) && !isText) searchByPicture(event[holder].files[0]);
  });
}
