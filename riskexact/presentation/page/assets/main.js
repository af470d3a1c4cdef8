/** The page's state, which is the question and the rolls entered so far, and what changes it. */

import { addressOf, questionIn } from "./address.js";
import { setUpChart } from "./chart.js";
import { commandFor, showCommand } from "./command.js";
import { byId } from "./dom.js";
import { setUpForm } from "./form.js";
import { onNavigation, remember, rememberedRolls } from "./history.js";
import { afterRoll, campaignOf } from "./question.js";
import { showFraction, showResults } from "./results.js";
import { showRolls } from "./rolls.js";

let question;
let rolls; // the address before each roll

const showForm = setUpForm((field, change) => update({ ...change(question), doubts: {} }, [], field));

/** `field` names what the player changed. A Symbol makes the change a step of its own in the history. */
function update(newQuestion, newRolls, field) {
  [question, rolls] = [newQuestion, newRolls];
  const campaign = campaignOf(question);
  if (campaign) remember(addressOf(question), rolls, field);
  showForm(question);
  const tookTerritory = rolls.length > 0 && questionIn(rolls.at(-1)).territories.length > question.territories.length;
  showRolls(campaign, { entered: rolls.length, tookTerritory }, (outcome) =>
    update(afterRoll(question, outcome), [...rolls, addressOf(question)], Symbol()),
  );
  showCommand(campaign ? (commandFor(question) ?? "These house rules can be given only in Python.") : "–");
  showResults(campaign);
}

function undoTo(count) {
  if (rolls.length) update(questionIn(rolls[count]), rolls.slice(0, count), Symbol());
}

function showAddress() {
  update(questionIn(location.hash), rememberedRolls());
}

setUpChart();
byId("undo").addEventListener("click", () => undoTo(rolls.length - 1));
byId("restart").addEventListener("click", () => undoTo(0));
byId("exact").addEventListener("toggle", () => showFraction(campaignOf(question)));
onNavigation(showAddress);
showAddress();
