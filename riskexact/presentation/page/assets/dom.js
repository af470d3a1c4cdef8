/** Small helpers for the document. Text only ever enters it as text. */

export const byId = (id) => document.getElementById(id);

/** A new element with these attributes and children. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** A button that calls `action`. */
export function button(attributes, action, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

/** Set an element's text, unless it has that already: a screen reader would say it again. */
export function setText(target, text) {
  if (target.textContent !== `${text}`) target.textContent = text;
}

export function plural(count, one, many = `${one}s`) {
  return `${count} ${count === 1 ? one : many}`;
}

const SECOND_TAP = 500; // milliseconds

/** Do what a control does, and scroll so that it stays under the finger. If it cannot, let no second tap through. */
export function holdingStill(control, action) {
  const top = () => (control.isConnected ? control.getBoundingClientRect().top : NaN);
  const before = top();
  action();
  scrollBy(0, top() - before || 0);
  if (Math.abs(top() - before) < 1) return;
  document.body.classList.add("settling");
  setTimeout(() => document.body.classList.remove("settling"), SECOND_TAP);
}
