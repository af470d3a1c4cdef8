/** A campaign's answers: in floats where their bound decides every figure, and else in BigInts. */

import { endsOf, winChances } from "./chain.js";
import { most } from "./editions.js";
import { figuresOf, winning } from "./figures.js";
import { Undecided, euclid, exactFor, floatsFor, isTooLongForExact } from "./numbers.js";

export const LEVELS = [50, 80, 95];

/** What `read(ends, numbers)` makes of the exact ends, or null if they would take too long. */
function* exactly(campaign, read) {
  if (isTooLongForExact(campaign)) return null;
  const numbers = exactFor(campaign);
  return read(yield* endsOf(campaign, numbers), numbers);
}

function* orExactly(inFloats, campaign, read) {
  try {
    return inFloats();
  } catch (error) {
    if (!(error instanceof Undecided)) throw error;
    return yield* exactly(campaign, read);
  }
}

/** The figures, or null if one lies too near a rounding's edge to settle here. */
export function* figuresFor(campaign) {
  const floats = floatsFor(campaign);
  const read = (ends, numbers) => figuresOf(campaign, ends, numbers);
  const ends = yield* endsOf(campaign, floats);
  return yield* orExactly(() => read(ends, floats), campaign, read);
}

/** For each of the LEVELS, the fewest attackers who reach it: Infinity if over the page's most, or null if unsettled. */
export function* attackersNeeded(campaign) {
  const largest = { ...campaign, attackers: most.armies };
  const floats = floatsFor(largest);
  const chances = yield* winChances(largest, floats);

  function* fewest(level) {
    for (const [attackers, chance] of chances.entries()) {
      const read = (ends, numbers) => numbers.reaches(winning(ends, numbers), level);
      const isEnough = yield* orExactly(() => floats.reaches(chance, level), { ...campaign, attackers }, read);
      if (isEnough !== false) return isEnough && attackers;
    }
    return Infinity;
  }

  const needed = [];
  for (const level of LEVELS) needed.push(yield* fewest(level));
  return needed;
}

/** The win chance in lowest terms, as text, or null if it would take too long. */
export function* exactFraction(campaign) {
  const fraction = yield* exactly(campaign, (ends, numbers) => [winning(ends, numbers), numbers.one]);
  if (!fraction) return null;
  let divisor;
  for (divisor of euclid(...fraction)) yield;
  const [top, bottom] = fraction.map((part) => part / divisor);
  return bottom === 1n ? `${top}` : `${top}/${bottom}`;
}
