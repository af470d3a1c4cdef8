/** The warnings about the address. Each stays until it is itself mended or dismissed. */

import { button, byId, element, holdingStill } from "./dom.js";

/** Show each doubt at its place. `dismiss` gets the one to drop. */
export function showDoubts(doubts, dismiss) {
  for (const place of document.querySelectorAll("[data-doubts]")) {
    const own = doubts.filter((doubt) => doubt.place === place.dataset.doubts);
    const texts = (nodes) => [...nodes].map((node) => node.firstChild.textContent).join();
    if (texts(place.children) === own.map(({ text }) => text).join()) continue; // or a screen reader would repeat them
    const messages = own.map(({ text }) => {
      const goOn = () => {
        holdingStill(link, () => dismiss(text));
        byId("answer").focus({ preventScroll: true });
      };
      const link = button({ class: "link" }, goOn, "Go on as shown");
      return element("p", { class: "problem", role: "alert" }, element("span", {}, text), " ", link);
    });
    place.replaceChildren(...messages);
  }
}
