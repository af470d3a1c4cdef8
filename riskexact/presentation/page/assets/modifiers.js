/** An edition's modifiers, as toggles and counters. */

import { button, element, setText } from "./dom.js";
import { countOf } from "./editions.js";

function toggle({ label }, set) {
  const node = button({ class: "chip" }, () => set(node.getAttribute("aria-pressed") === "true" ? 0 : 1), label);
  return { node, show: (count) => node.setAttribute("aria-pressed", count > 0) };
}

function counter({ label, most }, set) {
  const value = element("output", { "aria-label": label });
  const step = (by) => () => set(Math.min(Math.max(Number(value.textContent) + by, 0), most));
  const fewer = button({ "aria-label": `${label}: one fewer` }, step(-1), "−");
  const more = button({ "aria-label": `${label}: one more` }, step(1), "+");
  const node = element("span", { class: "chip counter" }, element("span", {}, label), fewer, value, more);
  return {
    node,
    show(count) {
      setText(value, count);
      node.classList.toggle("on", count > 0);
    },
  };
}

/** The group's `node`, and `show(modifiers, names)` to update it. `onChange` gets a name and its new count. */
export function modifierGroup(label, onChange) {
  const node = element("div", { class: "chips", role: "group", "aria-label": label });
  const chips = new Map(); // kept from one update to the next, so that the focus stays where it is
  return {
    node,
    show(modifiers, names) {
      if (modifiers.map(({ name }) => name).join() !== [...chips.keys()].join()) {
        chips.clear();
        for (const each of modifiers) {
          chips.set(
            each.name,
            (each.most > 1 ? counter : toggle)(each, (count) => onChange(each.name, count)),
          );
          chips.get(each.name).node.classList.add(each.side);
        }
        node.replaceChildren(...[...chips.values()].map((chip) => chip.node));
      }
      for (const [name, chip] of chips) chip.show(countOf(name, names));
      node.hidden = !modifiers.length;
    },
  };
}
