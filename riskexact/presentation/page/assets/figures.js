/** The figures that the page shows, as text, from the ends of the chain. Each is rounded as the engine rounds it. */

const MOST_BARS = 24;
const TAIL = 0.0005; // the ends beyond so much chance share the outermost bar

/** A percentage with two decimals, from the chances for and against. It shows 0 or 100 only if it is exactly that. */
export function percent(yes, no, numbers) {
  const hundredths = numbers.rounded(yes, 10_000);
  if (hundredths === 0 && yes) return "<0.01%";
  if (hundredths === 10_000 && no) return ">99.99%";
  return `${(hundredths / 100).toFixed(2)}%`;
}

/** The distribution of `valueOf(end)`, as [value, mass] from the least value up. */
function distribution(ends, valueOf, numbers) {
  const masses = new Map();
  for (const end of ends) masses.set(valueOf(end), (masses.get(valueOf(end)) ?? numbers.zero) + end.mass);
  return [...masses].sort(([a], [b]) => a - b);
}

function chanceOf(event, law, numbers) {
  let [yes, no] = [numbers.zero, numbers.zero];
  for (const [value, mass] of law) {
    if (event(value)) yes += mass;
    else no += mass;
  }
  return percent(yes, no, numbers);
}

function mean(law, numbers) {
  const sum = law.reduce((soFar, [value, mass]) => soFar + numbers.from(value) * mass, numbers.zero);
  return (numbers.rounded(sum, 10) / 10).toFixed(1);
}

function quantile(law, level, numbers) {
  let sum = numbers.zero;
  return law.find(([, mass]) => numbers.reaches((sum += mass), level))[0];
}

/** The chance of taking the whole path, as a share of `numbers.one`. */
export function winning(ends, numbers) {
  return ends.reduce((sum, end) => (end.defenders ? sum : sum + end.mass), numbers.zero);
}

export function figuresOf(campaign, ends, numbers) {
  const held = campaign.territories.map(({ defenders }) => defenders);
  const beyond = held.map((_, territory) => held.slice(territory + 1).reduce((a, b) => a + b, 0));
  const standing = (end) => end.defenders + beyond[end.territory];
  const taken = distribution(ends, (end) => end.territory + (end.defenders ? 0 : 1), numbers);
  const lost = distribution(ends, (end) => campaign.attackers - end.territory - end.attackers, numbers);
  const killed = distribution(ends, (end) => held[0] + beyond[0] - standing(end), numbers);
  const margins = distribution(ends, (end) => -standing(end) || end.attackers, numbers);
  const steps = held.map((_, territory) => chanceOf((count) => count > territory, taken, numbers));
  return {
    win: steps.at(-1),
    share: numbers.toFloat(winning(ends, numbers)),
    steps,
    meanLost: mean(lost, numbers),
    meanKilled: mean(killed, numbers),
    lostInHalf: quantile(lost, 50, numbers),
    lostInNineOfTen: quantile(lost, 90, numbers),
    bars: barsOf(margins, numbers),
  };
}

/** A margin is the attackers left after a win, or else minus the defenders left. A bar holds margins of one sign. */
function barsOf(margins, numbers) {
  const pastTail = (law) => {
    let sum = 0;
    return law.find(([, mass]) => (sum += numbers.toFloat(mass)) > TAIL)[0];
  };
  const isShort = margins.length <= MOST_BARS;
  const [low, high] = isShort ? [-Infinity, Infinity] : [pastTail(margins), pastTail([...margins].reverse())];
  const width = isShort ? 1 : Math.ceil((high - low + 1) / (MOST_BARS - 2));
  const bars = new Map();
  for (const [margin, mass] of margins) {
    const shown = Math.min(Math.max(margin, low), high);
    const key = `${margin > 0} ${Math.sign(shown) * Math.ceil(Math.abs(shown) / width)}`;
    if (!bars.has(key)) bars.set(key, { from: margin, mass: numbers.zero });
    bars.get(key).to = margin;
    bars.get(key).mass += mass;
  }
  const law = [...bars.values()].map(({ from, mass }) => [from, mass]);
  return [...bars.values()].map(({ from, to, mass }) => ({
    from,
    to,
    height: numbers.toFloat(mass),
    chance: chanceOf((first) => first === from, law, numbers),
    orWorse: chanceOf((first) => first <= from, law, numbers),
    orBetter: chanceOf((first) => first >= from, law, numbers),
  }));
}
