/** The browser's history, so that reload, back and sharing work. */

const PAUSE = 800; // milliseconds; quicker changes to one field are one step back

let last = { field: null, time: 0 };
let retry = 0;

/** The addresses before each roll that has been entered, the earliest first. */
export function rememberedRolls() {
  return Array.isArray(history.state?.rolls) ? history.state.rolls : [];
}

/** Put a question's address in the browser. Without a `field` that changed, it replaces the present one. */
export function remember(address, rolls, field) {
  const now = performance.now();
  const isSameStep = !field || address === location.hash || (field === last.field && now - last.time < PAUSE);
  last = { field, time: now };
  clearTimeout(retry);
  try {
    history[isSameStep ? "replaceState" : "pushState"]({ rolls }, "", address);
  } catch {
    // Browsers refuse this for a while if it is done very often, and always in some previews.
    retry = setTimeout(() => remember(address, rolls, field), 3000);
  }
}

/** Call `show` whenever the browser changes the address. */
export function onNavigation(show) {
  addEventListener("popstate", () => {
    clearTimeout(retry);
    last = { field: null, time: 0 };
    show();
  });
}
