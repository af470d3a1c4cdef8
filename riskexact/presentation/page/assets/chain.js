/**
 * The Markov chain of a campaign. A state is the armies left, and each outcome of the roll made there is an edge.
 * All who survive a win move on, except one. The long functions are generators that pause after each row of states.
 *
 * A campaign is { attackers, keep, stopAt, territories: [{ defenders, rules }] }.
 */

/** The rolls that so many attackers make against 1, 2, ... defenders, up to full dice. None if they must stop. */
export function rollsWith(attackers, { keep, stopAt }, rolls) {
  return attackers > Math.max(keep, stopAt) ? rolls[Math.min(attackers - keep, rolls.length) - 1] : [null];
}

/** Of those rolls, the one against so many defenders. */
export function rollAgainst(defenders, rolls) {
  return rolls[Math.min(defenders, rolls.length) - 1];
}

/**
 * Every end, as { territory, attackers, defenders, mass }, with its chance as a share of `numbers.one`.
 * The same lines serve floats and BigInts.
 */
export function* endsOf(campaign, numbers) {
  const ends = [];
  let arriving = new Map([[campaign.attackers, numbers.one]]);
  for (const [territory, { defenders, rules }] of campaign.territories.entries()) {
    const rolls = numbers.rollsOf(rules);
    const movingOn = new Map();
    // rows[i][d] is the chance of reaching d defenders with i attackers fewer than the present row has.
    const rows = Array.from({ length: rules.pairs + 1 }, () => numbers.zeros(defenders + 1));
    for (let attackers = campaign.attackers; attackers >= 0; attackers--) {
      const end = (left, mass) => ends.push({ territory, attackers, defenders: left, mass });
      rows[0][defenders] += arriving.get(attackers) ?? numbers.zero;
      passOn(rows, rollsWith(attackers, campaign, rolls), numbers.least, end);
      const won = rows[0][0];
      if (won && territory + 1 < campaign.territories.length) movingOn.set(attackers - 1, won);
      else if (won) end(0, won);
      rows.push(rows.shift().fill(numbers.zero));
      yield;
    }
    arriving = movingOn;
  }
  return ends;
}

/** Pass the chance of each state in the first row along its edges. */
function passOn(rows, rolls, least, end) {
  const row = rows[0];
  for (let defenders = row.length - 1; defenders > 0; defenders--) {
    const mass = row[defenders];
    if (!mass) continue;
    const roll = rollAgainst(defenders, rolls);
    if (!roll) {
      end(defenders, mass);
      continue;
    }
    const share = (mass < least ? least : mass) / roll.total;
    for (const { lost, won, ways } of roll.outcomes) rows[lost][defenders - won] += share * ways;
  }
}

/** The chance of taking the whole path with 0, 1, ... attackers, up to the campaign's, by backward induction in floats. */
export function* winChances(campaign, floats) {
  let chances = [];
  let prize = () => 1;
  for (const { defenders, rules } of [...campaign.territories].reverse()) {
    const rolls = floats.rollsOf(rules);
    const rows = Array.from({ length: rules.pairs + 1 }, () => floats.zeros(defenders + 1));
    const here = [];
    for (let attackers = 0; attackers <= campaign.attackers; attackers++) {
      rows.unshift(rows.pop());
      rows[0][0] = prize(attackers);
      average(rows, rollsWith(attackers, campaign, rolls), floats.least);
      here.push(rows[0][defenders]);
      yield;
    }
    chances = here;
    prize = (attackers) => here[attackers - 1] ?? 0;
  }
  return chances;
}

/** Give each state in the first row the mean value of the states that it leads to. */
function average(rows, rolls, least) {
  const row = rows[0];
  for (let defenders = 1; defenders < row.length; defenders++) {
    const roll = rollAgainst(defenders, rolls);
    let value = 0;
    if (roll) for (const { lost, won, ways } of roll.outcomes) value += ways * rows[lost][defenders - won];
    row[defenders] = value < least ? 0 : value; // far smaller floats are slow
  }
}
