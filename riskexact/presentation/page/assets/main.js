/** The page's state, which is the question and the steps that led to it, and what changes it. */

import { addressOf, questionIn } from "./address.js";
import { setUpChart } from "./chart.js";
import { commandFor, showCommand } from "./command.js";
import { byId, holdingStill } from "./dom.js";
import { setUpForm } from "./form.js";
import { onNavigation, presentAddress, remember, remembered } from "./history.js";
import { afterRoll, campaignOf, nextRoll } from "./question.js";
import { showFraction, showResults } from "./results.js";
import { showRolls } from "./rolls.js";
import { battleSoFar, restored, saved, withEdit, withRoll } from "./steps.js";

let question;
let steps;

const showForm = setUpForm((field, change) => {
  const changed = change({ ...question, doubts: question.doubts.filter(({ mendedBy }) => mendedBy !== field) });
  update(changed, withEdit(steps, question, changed, field), field);
});

/** `field` names what the player changed. A Symbol makes the change a step of its own. */
function update(newQuestion, newSteps, field) {
  [question, steps] = [newQuestion, newSteps];
  const [campaign, battle] = [campaignOf(question), battleSoFar(steps, question)];
  remember(campaign && addressOf(question), { question: saved(question), steps }, field);
  const toMend = showForm(question);
  showRolls(campaign, steps, battle, (outcome) =>
    update(afterRoll(question, outcome), withRoll(steps, question, outcome), Symbol()),
  );
  showCommand(campaign ? (commandFor(question) ?? "These house rules can be given only in Python.") : "–");
  showResults(campaign, toMend, campaign && battle && !nextRoll(campaign) && campaignOf(battle.beginning));
}

function undoOn(id, firstToUndo) {
  byId(id).addEventListener("click", () => {
    const index = firstToUndo();
    if (index >= 0)
      holdingStill(byId(id), () => update(restored(steps[index].before), steps.slice(0, index), Symbol()));
  });
}

function showAddress() {
  const state = remembered();
  update((state && restored(state.question)) || questionIn(presentAddress()), state?.steps ?? []);
}

setUpChart();
undoOn("undo", () => steps.length - 1);
undoOn("restart", () => steps.findIndex(({ roll }) => roll));
byId("exact").addEventListener("toggle", () => showFraction(campaignOf(question)));
onNavigation(showAddress);
showAddress();
