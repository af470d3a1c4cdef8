/** The buttons that enter a roll's result during a battle. */

import { button, byId, element, plural, setText } from "./dom.js";
import { percent } from "./figures.js";
import { exactOver } from "./numbers.js";
import { nextRoll } from "./question.js";

const TAKEN = "You took a territory, and one army stays there.";

function inWords({ lost, won }) {
  if (lost && won) return lost === won ? `Both lose ${lost}` : `You lose ${lost}, they lose ${won}`;
  return lost ? `You lose ${lost}` : `They lose ${won}`;
}

function whyOver({ attackers, keep, stopAt, territories }) {
  if (!territories[0].defenders) return "The territory is yours.";
  if (attackers <= keep) return "You have no army left that can attack.";
  return attackers <= stopAt ? "It is time to retreat." : "You may not attack with fewer dice than the defender has.";
}

/** Offer the outcomes of the campaign's next roll. A tap calls `onRoll` with one. */
export function showRolls(campaign, { entered, tookTerritory }, onRoll) {
  const [group, roll] = [byId("outcomes"), campaign && nextRoll(campaign)];
  const focused = [...group.children].indexOf(document.activeElement);
  const buttons = (roll?.outcomes ?? []).map((outcome) => {
    const [ways, total] = [BigInt(outcome.ways), BigInt(roll.total)];
    const chance = element("small", {}, percent(ways, total - ways, exactOver(total)));
    return button({}, () => onRoll(outcome), element("span", {}, inWords(outcome)), " ", chance);
  });
  group.replaceChildren(...buttons);
  group.dataset.count = buttons.length;
  setText(byId("over"), [tookTerritory && TAKEN, campaign && !roll && whyOver(campaign)].filter(Boolean).join(" "));
  setText(byId("entered"), entered ? `${plural(entered, "roll")} entered` : "Tap what the dice did.");
  for (const id of ["undo", "restart"]) byId(id).setAttribute("aria-disabled", !entered);
  if (focused >= 0) (buttons[focused] ?? buttons.at(-1) ?? byId("undo")).focus({ preventScroll: true });
}
