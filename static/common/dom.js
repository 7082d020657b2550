const TOAST_MS = 8000;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function icon(name) {
  const sprites = new URL("../icons.svg", import.meta.url).pathname;
  const innerHTML = `<svg class="icon" aria-hidden="true"><use href="${sprites}#${name}"/></svg>`;
  return element("template", { innerHTML }).content.firstChild;
}

export function iconButton(name, label, onclick) {
  return element("button", { type: "button", className: "quiet", ariaLabel: label, title: label, onclick }, icon(name));
}

export function isTyping(event) {
  return event.target.matches("input:not([type=range], [type=checkbox]), textarea, select") || event.ctrlKey || event.metaKey || event.altKey;
}

export function saveAs(href, download = "") {
  element("a", { href, download }).click();
}

/** `action` is an optional pair: a button's label, and what it does. */
export function toast(text, action) {
  const note = element("p", {}, text);
  if (action) {
    const onclick = () => {
      note.remove();
      action[1]();
    };
    note.append(element("button", { onclick }, action[0]));
  }
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

export function chooseFile(accept) {
  return new Promise((resolve) => {
    element("input", { type: "file", accept, onchange: ({ target }) => resolve(target.files[0]) }).click();
  });
}

/** Opens a page as a link would, without a reload that would stop uploads. */
export function navigate(href) {
  const link = element("a", { href, hidden: true });
  document.getElementById("main").append(link);
  htmx.process(link);
  link.click();
}

/** Makes `current`'s children match `wanted`'s, keeping nodes, and so focus and hover, in place. */
export function morphChildren(current, wanted) {
  const withId = new Map([...current.children].filter((c) => c.id).map((c) => [c.id, c]));
  let place = current.firstChild;
  for (const node of [...wanted.childNodes]) {
    const alike = place && !place.id && place.nodeName === node.nodeName;
    const match = node.id ? withId.get(node.id) : alike ? place : null;
    const kept = match ? morph(match, node) : node;
    if (match && match === place) place = kept.nextSibling;
    else current.insertBefore(kept, place);
  }
  while (place) {
    const next = place.nextSibling;
    if (!place.isDecoration) place.remove();
    place = next;
  }
}

export function morph(current, wanted) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== wanted.nodeValue) current.nodeValue = wanted.nodeValue;
    return current;
  }
  // htmx remembers where a link went when it first saw it.
  if (current.getAttribute("href") !== wanted.getAttribute("href")) {
    current.replaceWith(wanted);
    return wanted;
  }
  for (const name of current.getAttributeNames()) {
    // Whether details are open is the reader's choice.
    if (!wanted.hasAttribute(name) && name !== "open") current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  morphChildren(current, wanted);
  return current;
}
