/** The controls that put the question. */

import { button, byId, element, plural, setText } from "./dom.js";
import { showDoubts } from "./doubts.js";
import { editionCalled, editions, most, rulesOf } from "./editions.js";
import { modifierGroup } from "./modifiers.js";
import { fewestDefenders, movedOn, withCount, withTerritory } from "./question.js";
import { stepper } from "./stepper.js";

/**
 * Set up the controls, and return the function that shows a question in them. That returns the first control to mend.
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
  let lastUsed = null;
  for (const type of ["click", "keydown", "input", "popstate"]) {
    addEventListener(
      type,
      ({ target }) => (lastUsed = target === window ? null : (target.closest("#path") ?? target)),
      true,
    );
  }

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
    if (!byId("path").contains(lastUsed))
      byId("path")
        .querySelectorAll(".gap")
        .forEach((gap) => gap.remove());
    byId("path").hidden = byId("path").children.length === 1;
    byId("moving-on").hidden = path.length === 1;
    byId("add").setAttribute("aria-disabled", path.length === most.territories);
    setText(
      byId("add"),
      path.length < most.territories ? "Add a territory" : `${most.territories} territories is the most`,
    );
    showSettings(question);
    showDoubts(question.doubts, (dropped) =>
      edit(Symbol(), (q) => ({ ...q, doubts: q.doubts.filter(({ text }) => text !== dropped) })),
    );
    return document.querySelector('[aria-invalid="true"], [data-doubts] button');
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
      // A gap takes the row's place until the player turns to something else, or a second tap would remove the next.
      const gap = element("li", { class: "gap", tabindex: -1 }, "Removed. Undo brings it back.");
      gap.style.height = `${row.offsetHeight}px`;
      row.before(gap);
      edit(Symbol(), (q) => ({ ...q, territories: q.territories.filter((_, place) => place !== index) }));
      gap.focus({ preventScroll: true });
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
  const row = element("li", { "aria-label": title }, ...controls);
  return {
    defenders,
    modifiers,
    row,
    show(question) {
      const { defenders: text, names } = question.territories[index];
      defenders.show(text, fewestDefenders(question));
      // An address may give one territory a modifier of the attacker's.
      modifiers.show(
        question.edition.modifiers.filter((each) => each.side === "defence" || names.includes(each.name)),
        names,
      );
      remove.hidden = question.territories.length === 1;
      setText(summary, text === "1" ? "The defender above" : "The defenders above");
    },
  };
}

function setUpSettings(edit) {
  byId("edition").append(...editions.map(({ id, label }) => element("option", { value: id }, label)));
  byId("edition").addEventListener("change", ({ target }) =>
    edit("edition", (q) => ({ ...q, edition: editionCalled(target.value) })),
  );
  byId("board").addEventListener("change", ({ target }) =>
    edit("keep", (q) => ({ ...q, keep: target.checked ? q.keepIfCounted : 0 })),
  );
  byId("add").addEventListener("click", () => {
    if (byId("add").getAttribute("aria-disabled") === "true") return;
    edit(Symbol(), (q) => movedOn({ ...q, territories: [...q.territories, { defenders: "1", names: [] }] }));
  });
}

function showSettings({ edition, names, territories, keep }) {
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
}
