// A part of a page that the server renders again and pushes over a websocket.
import { element, morph, morphChildren } from "./dom.js";
import { listen } from "./socket.js";

const parse = (innerHTML) => element("template", { innerHTML }).content;

customElements.define(
  "live-region",
  class extends HTMLElement {
    #lifetime;

    connectedCallback() {
      this.#lifetime = new AbortController();
      listen(this.getAttribute("socket"), this.#lifetime.signal, ({ html, cards = [] }) => {
        if (html) morphChildren(this, parse(html));
        for (const card of cards.map((each) => parse(each).firstElementChild)) {
          const shown = document.getElementById(card.id);
          if (shown) morph(shown, card);
        }
        htmx.process(this);
      });
    }

    disconnectedCallback() {
      this.#lifetime.abort();
    }
  },
);
