/** The riskexact command that gives the same answer. */

import { byId, element } from "./dom.js";
import { namesOf, numberIn } from "./question.js";

/** The command for a question that has nothing wrong with it, or null if its house rules have no flags. */
export function commandFor(question) {
  const { flags } = question.edition;
  if (flags === null) return null;
  const { shared, path } = namesOf(question);
  const stopAt = numberIn(question.stopAt);
  const words = [
    `riskexact ${path.length > 1 ? "campaign" : "battle"} ${numberIn(question.attackers)}`,
    ...path,
    question.keep && `--keep ${question.keep}`,
    stopAt && `--stop-at ${stopAt}`,
    shared && `--rules ${shared}`,
    flags,
    "--digits 4",
  ];
  return words.filter(Boolean).join(" ");
}

/** Each word is an element, or a line could break at the hyphens of an option. */
export function showCommand(text) {
  const words = text.split(" ").flatMap((word) => [" ", element("span", {}, word)]);
  byId("command").replaceChildren(...words.slice(1));
}
