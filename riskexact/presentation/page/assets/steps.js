/**
 * What the player has done, the earliest first. A step has the question `before` it, and is either a `roll`, with what
 * was `lost` and `won` and all its `outcomes`, or an edit of a `field`. Steps are plain data, for the browser's history.
 */

import { editionCalled } from "./editions.js";
import { afterRoll, campaignOf, nextRoll, numberIn } from "./question.js";

export function saved(question) {
  return { ...question, edition: question.edition.id };
}

/** The question, or undefined if it was saved by a page with other editions. */
export function restored(data) {
  const edition = editionCalled(data.edition);
  return edition && { ...data, edition };
}

export function withRoll(steps, question, { lost, won }) {
  const { outcomes, total } = nextRoll(campaignOf(question));
  const movesOn = afterRoll(question, { lost, won }).territories.length < question.territories.length;
  return [...steps, { before: saved(question), roll: { lost, won, outcomes, total }, movesOn }];
}

/** Changes to one field in a row are one step. One to the armies or the dice in play begins a new battle. */
export function withEdit(steps, question, changed, field) {
  const inPlay = ({ edition, names, attackers, keep, territories }) =>
    JSON.stringify([edition.id, names, attackers, keep, territories[0]]);
  if (JSON.stringify(saved(changed)) === JSON.stringify(saved(question))) return steps;
  const beginsAnew = inPlay(changed) !== inPlay(question);
  if (typeof field === "string" && steps.at(-1)?.field === field) return steps;
  const movesOn = beginsAnew && typeof field !== "string" && numberIn(changed.attackers) < numberIn(question.attackers);
  return [...steps, { before: saved(question), field: typeof field === "string" ? field : null, beginsAnew, movesOn }];
}

/** The `rolls` of the present battle, and its `beginning` under the present plan. Null if it has had no roll. */
export function battleSoFar(steps, question) {
  const own = steps.slice(steps.findLastIndex(({ beginsAnew }) => beginsAnew) + 1).filter(({ roll }) => roll);
  if (!own.length) return null;
  // Each territory as it stood before its first roll, and then those that are yet to be attacked.
  const firsts = own.filter((_, index) => index === 0 || own[index - 1].movesOn);
  const fought = firsts.map(({ before }) => before.territories[0]);
  const territories = [...fought, ...question.territories.slice(own.at(-1).movesOn ? 0 : 1)];
  return {
    rolls: own.map(({ roll }) => roll),
    beginning: { ...question, attackers: own[0].before.attackers, territories },
  };
}
