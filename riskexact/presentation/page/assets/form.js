/** The controls that put the question. */

import { button, byId, element, plural, setText } from "./dom.js";
import { editionCalled, editions, most, rulesOf } from "./editions.js";
import { modifierGroup } from "./modifiers.js";
import { fewestDefenders, withCount, withTerritory } from "./question.js";
import { stepper } from "./stepper.js";

/**
 * Set up the controls, and return the function that shows a question in them.
 * Each calls `edit(field, change)`, where `change` takes the question to the new one.
 */
export function setUpForm(edit) {
  const attackers = stepper("attackers", "Attackers", (text) => edit("attackers", (q) => ({ ...q, attackers: text })));
  const stopAt = stepper("stop-at", "Retreat at", (text) => edit("stopAt", (q) => ({ ...q, stopAt: text })));
  const attackModifiers = modifierGroup("The attacker's modifiers", (name, count) =>
    edit(name, (q) => ({
      ...q,
      names: withCount(q.names, name, count),
      territories: q.territories.map((each) => ({ ...each, names: withCount(each.names, name, 0) })),
    })),
  );
  const territories = [territoryControls(0, edit)];
  byId("attack").append(attackers.node);
  byId("defence").append(territories[0].defenders.node);
  byId("modifiers").append(attackModifiers.node, territories[0].modifiers.node);
  byId("retreat").append(stopAt.node);
  byId("path").append(territories[0].row);
  setUpSettings(edit);

  return (question) => {
    const { edition, names, territories: path } = question;
    attackers.show(question.attackers, 0);
    stopAt.show(question.stopAt, 0);
    attackModifiers.show(
      edition.modifiers.filter(({ side }) => side === "attack"),
      names,
    );
    while (territories.length > path.length) territories.pop().row.remove();
    while (territories.length < path.length) {
      territories.push(territoryControls(territories.length, edit));
      byId("path").append(territories.at(-1).row);
    }
    territories.forEach((controls) => controls.show(question));
    byId("path").hidden = path.length === 1;
    byId("moving-on").hidden = path.length === 1;
    byId("add").setAttribute("aria-disabled", path.length === most.territories);
    setText(
      byId("add"),
      path.length < most.territories ? "Add a territory" : `${most.territories} territories is the most`,
    );
    showSettings(question);
  };
}

/** One territory's controls. Those of the first stand at the top of the page, and only its chance is in the path. */
function territoryControls(index, edit) {
  const title = `Territory ${index + 1}`;
  const id = index ? `defenders-${index + 1}` : "defenders";
  const defenders = stepper(id, index ? `Defenders of territory ${index + 1}` : "Defenders", (text) =>
    edit(id, (q) => withTerritory(q, index, { defenders: text })),
  );
  const modifiers = modifierGroup(`Modifiers of territory ${index + 1}`, (name, count) =>
    edit(`${id} ${name}`, (q) =>
      withTerritory(q, index, { names: withCount(q.territories[index].names, name, count) }),
    ),
  );
  const remove = button(
    { class: "remove", "aria-label": `Remove territory ${index + 1}` },
    () => {
      edit(Symbol(), (q) => ({ ...q, territories: q.territories.filter((_, place) => place !== index) }));
      byId("add").focus({ preventScroll: true });
    },
    "×",
  );
  const summary = element("p", { class: "first" });
  const past = element(
    "p",
    { class: "past" },
    element("strong", { class: "step" }),
    element("span", {}, " to get past"),
  );
  const controls = index ? [defenders.node, past, remove, modifiers.node] : [summary, past, remove];
  return {
    defenders,
    modifiers,
    row: element("li", { "aria-label": title }, ...controls),
    show(question) {
      const { defenders: text, names } = question.territories[index];
      defenders.show(text, fewestDefenders(question));
      // An address may give one territory a modifier of the attacker's.
      modifiers.show(
        question.edition.modifiers.filter((each) => each.side === "defence" || names.includes(each.name)),
        names,
      );
      setText(summary, text === "1" ? "The defender above" : "The defenders above");
    },
  };
}

function setUpSettings(edit) {
  byId("edition").append(...editions.map(({ id, label }) => element("option", { value: id }, label)));
  byId("edition").addEventListener("change", ({ target }) =>
    edit("edition", (q) => ({
      ...q,
      edition: editionCalled(target.value),
      names: [],
      territories: q.territories.map((each) => ({ ...each, names: [] })),
    })),
  );
  byId("board").addEventListener("change", ({ target }) =>
    edit("keep", (q) => ({ ...q, keep: Number(target.checked) })),
  );
  byId("add").addEventListener("click", () => {
    if (byId("add").getAttribute("aria-disabled") === "true") return;
    edit(Symbol(), (q) => ({ ...q, territories: [...q.territories, { defenders: "1", names: [] }] }));
  });
  for (const doubt of document.querySelectorAll("[data-doubt]")) {
    const dismiss = () => {
      edit(Symbol(), (q) => q);
      byId("edition").focus();
    };
    doubt.append(element("span"), " ", button({ class: "link" }, dismiss, "Go on as shown"));
  }
}

function showSettings({ edition, names, territories, keep, doubts }) {
  byId("edition").value = edition.id;
  const dice = rulesOf(edition, [...names, ...territories[0].names]).dice;
  setText(byId("dice"), `${territories.length > 1 ? "Dice in the first territory" : "Dice"}: ${dice}.`);
  setText(byId("house"), edition.id === "house" ? `House rules: ${dice}.` : "");
  byId("board").checked = keep > 0;
  const staying =
    keep === 1
      ? "One army stays behind and never fights."
      : `${plural(keep, "army", "armies")} stay behind and never fight.`;
  setText(byId("count"), keep ? staying : "Off: enter only the armies that can fight.");
  for (const doubt of document.querySelectorAll("[data-doubt]")) {
    setText(doubt.firstChild, doubts[doubt.dataset.doubt] ?? "");
    doubt.hidden = !doubts[doubt.dataset.doubt];
  }
}
