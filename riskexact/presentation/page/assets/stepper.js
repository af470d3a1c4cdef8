/** A number with a button on each side, which also takes typing and the arrow keys. */

import { button, element, setText } from "./dom.js";
import { most } from "./editions.js";
import { numberIn, problemWith } from "./question.js";

const KEY_STEPS = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

/** The stepper's `node`, and `show(text, least)` to update it. `onChange` gets the field's new text. */
export function stepper(id, label, onChange) {
  const problem = element("p", { id: `${id}-problem`, class: "problem", role: "alert" });
  const input = element("input", {
    id,
    role: "spinbutton",
    inputmode: "numeric",
    autocomplete: "off",
    enterkeyhint: "done",
    "aria-label": label,
    "aria-valuemax": most.armies,
    "aria-describedby": problem.id,
  });
  let least = 0;

  function step(by) {
    onChange(`${Math.min(Math.max((numberIn(input.value) || 0) + by, least), most.armies)}`);
  }

  input.addEventListener("input", () => onChange(input.value));
  input.addEventListener("focus", () => input.select());
  input.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(KEY_STEPS, event.key)) return;
    event.preventDefault();
    step(KEY_STEPS[event.key]);
  });
  const fewer = button({ class: "fewer", "aria-label": `${label}: one fewer` }, () => step(-1), "−");
  const more = button({ class: "more", "aria-label": `${label}: one more` }, () => step(1), "+");
  return {
    node: element("div", {}, element("div", { class: "stepper" }, fewer, input, more), problem),
    show(text, fewest) {
      least = fewest;
      if (input.value !== text) input.value = text;
      setText(problem, problemWith(text, least));
      input.setAttribute("aria-invalid", Boolean(problem.textContent));
      input.setAttribute("aria-valuemin", least);
      if (problem.textContent) input.removeAttribute("aria-valuenow");
      else input.setAttribute("aria-valuenow", numberIn(text));
    },
  };
}
