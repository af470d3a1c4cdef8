/** The chart of the ends, from the worst to the best. Touching a bar says how lucky that end is. */

import { button, byId, element, setText } from "./dom.js";

const PROMPT = "Touch a bar to see how lucky or unlucky that end is.";
const MOST_TICKS = 8;

let bars = [];

function endInWords({ from, to }) {
  const [fewest, most] = [Math.abs(from), Math.abs(to)].sort((a, b) => a - b);
  const left = fewest === most ? `${most}` : `${fewest} to ${most}`;
  return from > 0 ? `You win with ${left} left` : `They hold with ${left} left`;
}

function luckInWords({ orWorse, orBetter }) {
  const [worse, better] = [orWorse, orBetter].map((text) => parseFloat(text.replace(/[<>]/, "")));
  if (worse < 25) return worse < 5 ? "Very unlucky." : "Unlucky.";
  if (better < 25) return better < 5 ? "Very lucky." : "Lucky.";
  return "Nothing unusual.";
}

function select(index) {
  const [bar, nodes] = [bars[index], [...byId("bars").children]];
  if (!bar || nodes[index].getAttribute("aria-pressed") === "true") return;
  nodes.forEach((node, place) => {
    node.setAttribute("aria-pressed", place === index);
    node.tabIndex = place === index ? 0 : -1;
  });
  const odds = `This or worse comes ${bar.orWorse} of the time, and this or better ${bar.orBetter}.`;
  byId("luck").replaceChildren(
    element("strong", {}, `${endInWords(bar)}: ${bar.chance}.`),
    ` ${luckInWords(bar)} ${odds}`,
  );
}

export function setUpChart() {
  const chart = byId("bars");
  // The bars are narrower than a thumb, so sliding along them selects too.
  chart.addEventListener("pointermove", ({ buttons, clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    if (buttons) select(Math.floor(((clientX - left) / width) * bars.length));
  });
  chart.addEventListener("keydown", (event) => {
    const here = [...chart.children].indexOf(event.target);
    const next =
      chart.children[{ ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: bars.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  });
}

export function showChart(newBars) {
  bars = newBars;
  const tallest = Math.max(...bars.map(({ height }) => height));
  const likeliest = bars.findIndex(({ height }) => height === tallest);
  const losses = bars.filter(({ from }) => from < 0).length;
  const isWide = bars.some(({ from }) => Math.abs(from) > 999);
  const stride = Math.ceil(bars.length / (isWide ? MOST_TICKS - 2 : MOST_TICKS));
  const nodes = bars.map((bar, index) => {
    const fill = element("i");
    fill.style.height = `${(100 * bar.height) / tallest}%`;
    const nearest = Math.min(Math.abs(bar.from), Math.abs(bar.to));
    const tick = element("span", { "aria-hidden": true }, (index - losses) % stride ? "" : `${nearest}`);
    const attributes = {
      class: bar.from > 0 ? "won" : "held",
      tabindex: index === likeliest ? 0 : -1,
      "aria-pressed": false,
      "aria-label": `${endInWords(bar)}: ${bar.chance}`,
    };
    return button(attributes, () => select(index), fill, tick);
  });
  byId("bars").replaceChildren(...nodes);
  setText(byId("luck"), PROMPT);
}
