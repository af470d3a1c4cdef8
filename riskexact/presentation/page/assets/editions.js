/** The data that the Python engine embedded: the editions, their modifiers, and the weights of every roll. */

const data = JSON.parse(document.getElementById("data").textContent);

export const defaults = data.defaults;
export const most = data.most;
export const editions = data.editions;

/** The edition with this id, or undefined. */
export function editionCalled(id) {
  return editions.find((edition) => edition.id === id);
}

/** The edition that has this rule name, or undefined. */
export function editionWith(name) {
  const has = ({ id, base, modifiers }) => (base || id) === name || modifiers.some((each) => each.name === name);
  return editions.find(has);
}

/** How often a list holds a name. */
export function countOf(name, names) {
  return names.filter((each) => each === name).length;
}

/** The rolls of an edition with these modifiers. A counted one is repeated in the list. */
export function rulesOf(edition, names) {
  return edition.variants[edition.modifiers.map((each) => Math.min(each.most, countOf(each.name, names))).join(",")];
}
