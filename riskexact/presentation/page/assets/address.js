/** A question as the end of an address, such as #attackers=12&defenders=3,4:capital&rules=wall&keep=1&stop_at=0. */

import { countOf, defaults, editionCalled, editionWith, editions, most } from "./editions.js";
import { namesOf, numberIn, problemWith } from "./question.js";

const KEYS = ["attackers", "defenders", "rules", "edition", "keep", "stop_at"];

const quoted = (text) => `“${text.length > 30 ? `${text.slice(0, 30)}…` : text}”`;

/** The address of a question that has nothing wrong with it. */
export function addressOf(question) {
  const { shared, path } = namesOf(question);
  const isImplied = shared || path.some((each) => each.includes(":")) || question.edition === editions[0];
  const fields = {
    attackers: numberIn(question.attackers),
    defenders: path.join(","),
    ...(shared && { rules: shared }),
    ...(!isImplied && { edition: question.edition.id }),
    keep: question.keep,
    stop_at: numberIn(question.stopAt),
  };
  const parts = Object.entries(fields).map(([key, value]) => `${key}=${value}`);
  return `#${parts.join("&")}`;
}

/** The question in an address. What cannot be read becomes a doubt, or stays as the text of its field. */
export function questionIn(address) {
  const fields = new URLSearchParams(address.replace(/^#/, ""));
  const doubts = {};
  for (const key of fields.keys()) {
    if (!KEYS.includes(key)) doubts.address = `The address has ${quoted(key)}, which this page does not know.`;
    else if (new Set(fields.getAll(key)).size > 1) doubts.address = `The address gives ${quoted(key)} twice.`;
  }
  let keep = fields.get("keep") ?? `${defaults.keep}`;
  if (problemWith(keep, 0)) {
    doubts.keep = `The address has ${quoted(keep)} for the armies that stay behind, which is no number from 0 to ${most.armies}.`;
    keep = `${defaults.keep}`;
  }
  const path = pathIn(fields.get("defenders") ?? "8");
  if (path.length > most.territories) {
    doubts.path = `The address has ${path.length} territories, but this page takes at most ${most.territories}.`;
  }
  const names = fields.get("rules")?.split(",").filter(Boolean) ?? [];
  return {
    attackers: fields.get("attackers") ?? "10",
    keep: numberIn(keep),
    stopAt: fields.get("stop_at") ?? `${defaults.stopAt}`,
    ...withRules(path.slice(0, most.territories), names, fields.get("edition"), doubts),
    doubts,
  };
}

/** A number after a comma starts the next territory, so 4:capital,wall,2 is two of them. */
function pathIn(text) {
  const path = [];
  for (const part of text.split(",")) {
    const [defenders, ...own] = part.split(":");
    if (path.at(-1)?.names.length && part && !/^\s*-?\d+\s*$/.test(defenders)) path.at(-1).names.push(part);
    else path.push({ defenders, names: own.length ? [own.join(":")] : [] });
  }
  return path;
}

function usualSpelling(name) {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-")
    .replace("defense", "defence");
}

/** The edition, the attacker's modifiers for the whole path, and the territories with their own. */
function withRules(path, sharedNames, editionId, doubts) {
  const shared = sharedNames.map(usualSpelling);
  const lists = path.map(({ names }) => [...shared, ...names.map(usualSpelling)]);
  const telling = lists.flat().sort((a, b) => (a === "classic") - (b === "classic")); // which stacks with anything
  if (editionId !== null && !editionCalled(editionId)) doubts.edition = `No edition is called ${quoted(editionId)}.`;
  const edition = editionCalled(editionId) ?? telling.map(editionWith).find(Boolean) ?? editions[0];
  for (const names of lists) {
    const doubt = doubtAbout(names, edition, editionId);
    if (doubt) doubts.edition = doubt;
  }
  const isWholePath = (modifier) => modifier.side === "attack" && shared.includes(modifier.name);
  const picked = (names, modifier) => Array(Math.min(modifier.most, countOf(modifier.name, names))).fill(modifier.name);
  const names = edition.modifiers.filter(isWholePath).flatMap((modifier) => picked(shared, modifier));
  const territories = path.map(({ defenders }, index) => ({
    defenders,
    names: edition.modifiers.flatMap((modifier) => picked(lists[index], modifier).slice(countOf(modifier.name, names))),
  }));
  return { edition, names, territories };
}

/** Why these names, which are all those of one territory, cannot be followed. Or the empty string. */
function doubtAbout(names, edition, editionId) {
  for (const name of names) {
    const home = editionWith(name);
    if (name === "dutch" || name.includes("blitz")) return `This page does not model ${quoted(name)}.`;
    if (!home) return `No rules are called ${quoted(name)}.`;
    if (
      home !== edition &&
      (name !== "classic" || edition.id === "house" || (edition.base && !names.includes(edition.base)))
    ) {
      return `The address mixes ${quoted(name)} with ${edition.label}, but this page takes one edition at a time.`;
    }
    const isSingle = edition.modifiers.some((each) => each.name === name && each.most === 1);
    if (isSingle && countOf(name, names) > 1) return `The address gives ${quoted(name)} twice for one territory.`;
  }
  const isPartial = edition.base && editionId === null && !names.includes(edition.base);
  return isPartial ? `On this page, ${edition.label} holds for the whole path or not at all.` : "";
}
