/** The browser's history, so that reload, back and sharing work. */

const PAUSE = 800; // milliseconds; quicker changes to one field are one step back
// Chromium drops all calls beyond 200 in ten seconds, without a word. So after a burst they are spaced out.
const [WINDOW, BURST, SPACING, RETRY] = [10_000, 60, 80, 3000];

let last = { field: null, time: 0, isDraft: false };
let calls = []; // their times
let waiting = null;
let timer = 0;

/** The end of the address. A "?" that was typed for the "#" serves too. */
export function presentAddress() {
  const isQuestion = /[?&](attackers|defenders|rules|edition|keep|stop_at)=/.test(location.search);
  return location.hash || (isQuestion ? location.search : "");
}

/** What `remember` was given for the present entry, if anything. */
export function remembered() {
  return history.state?.question && history.state.address === location.hash ? history.state : null;
}

/**
 * Put an address and the page's state in the browser. Without a `field` that changed, they replace the present entry.
 * A question with something wrong has no address. It is a draft in an entry of its own, so that Back returns from it.
 */
export function remember(address, state, field) {
  const now = performance.now();
  const present = waiting?.state.address ?? location.hash;
  const goesOn = address && (address === present || (field === last.field && now - last.time < PAUSE));
  const isNew = Boolean(field) && !last.isDraft && !goesOn;
  last = { field, time: now, isDraft: !address };
  waiting = { state: { ...state, address: address || present }, isNew: isNew || waiting?.isNew };
  if (!timer) write();
}

function write() {
  timer = 0;
  if (!waiting) return;
  calls = [...calls.filter((time) => time > performance.now() - WINDOW), performance.now()];
  try {
    history[waiting.isNew ? "pushState" : "replaceState"](waiting.state, "", waiting.state.address || undefined);
    waiting = null;
    if (calls.length > BURST) timer = setTimeout(write, SPACING);
  } catch {
    // Other browsers refuse for a while if it is done very often, and some previews always do.
    timer = setTimeout(write, RETRY);
  }
}

/** Call `show` whenever the browser changes the address. */
export function onNavigation(show) {
  addEventListener("popstate", () => {
    [last, waiting] = [{ field: null, time: 0, isDraft: false }, null];
    show();
  });
}
