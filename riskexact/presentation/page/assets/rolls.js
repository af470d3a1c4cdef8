/** The buttons that enter a roll's result during a battle, and what is said of the rolls so far. */

import { button, byId, element, plural, setText } from "./dom.js";
import { percent } from "./figures.js";
import { luckOfRolls } from "./luck.js";
import { exactOver } from "./numbers.js";
import { nextRoll } from "./question.js";

const TAKEN = "You took a territory, and one army stays there.";

/** In the parts between which a line may break. */
function inWords({ lost, won }) {
  if (lost && won) return lost === won ? [`Both lose ${lost}`] : [`You lose ${lost},`, `they lose ${won}`];
  return [lost ? `You lose ${lost}` : `They lose ${won}`];
}

function whyOver({ attackers, keep, stopAt, territories }) {
  if (!territories[0].defenders) return "The territory is yours.";
  if (attackers <= keep) return "You have no army left that can attack.";
  return attackers <= stopAt ? "It is time to retreat." : "You may not attack with fewer dice than the defender has.";
}

/** Offer the outcomes of the campaign's next roll. A tap calls `onRoll` with one. */
export function showRolls(campaign, steps, battle, onRoll) {
  const [group, roll] = [byId("outcomes"), campaign && nextRoll(campaign)];
  const [focused, entered] = [[...group.children].indexOf(document.activeElement), steps.filter((step) => step.roll)];
  // After a roll the place of the buttons never shrinks, or what is below would come under the finger.
  byId("throw").style.minHeight = steps.at(-1)?.roll ? `${byId("throw").offsetHeight}px` : "";
  const buttons = (roll?.outcomes ?? []).map((outcome) => {
    const [ways, total] = [BigInt(outcome.ways), BigInt(roll.total)];
    const words = inWords(outcome).flatMap((part) => [element("span", {}, part), " "]);
    return button(
      {},
      () => onRoll(outcome),
      ...words,
      element("small", {}, percent(ways, total - ways, exactOver(total))),
    );
  });
  group.replaceChildren(...buttons);
  group.dataset.count = buttons.length;
  setText(
    byId("over"),
    [steps.at(-1)?.movesOn && TAKEN, campaign && !roll && whyOver(campaign)].filter(Boolean).join(" "),
  );
  const prompt = roll ? "Tap what the dice did." : "";
  setText(byId("entered"), entered.length ? `${plural(entered.length, "roll")} entered` : prompt);
  setText(byId("last"), entered.length ? `Last roll: ${inWords(entered.at(-1).roll).join(" ").toLowerCase()}.` : "");
  setText(byId("fortune"), battle ? luckOfRolls(battle.rolls) : "");
  byId("undo").setAttribute("aria-disabled", !steps.length);
  byId("restart").setAttribute("aria-disabled", !entered.length);
  if (focused >= 0) (buttons[focused] ?? buttons.at(-1) ?? byId("over")).focus({ preventScroll: true });
}
