// Finding entries by their words. It forgives what `recall` forgives: case, accents, width, endings and one slip.

import { data, lazy, originsOf } from "./data.js";
import { dayAdded } from "./lineage.js";

/** @typedef {{row: import("./data.js").Row, text: string, context: string, day: string, origins: string[]}} Indexed */

/**
 * Unicode does not take these apart, but people type them without their strokes.
 * @type {Record<string, string>}
 */
const PLAIN = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ı: "i",
  ς: "σ",
  "’": "'",
  "‘": "'",
  "“": '"',
  "”": '"',
};
const ENDING = /(?<=\p{L}{3})(?:ies|ied|ing|ed|es|ly|[esy])$|(?<=\p{L}{4})\P{ASCII}{1,2}$/u;
/** A shorter word is not taken for a slip. */
const SHORTEST_SLIP = 5;

/** @param {string} text */
export function fold(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[ßæœøłđıς’‘“”]/g, (letter) => PLAIN[letter]);
}

/** Every row with its text folded, newest first. */
export const searchIndex = lazy(() => {
  const places = data.files.map((file) => fold([file.path, file.title, file.description, file.project].join(" ")));
  const all = data.rows.map((row) => ({
    row,
    text: fold(row.text).replace(/\s+/g, " "),
    context: `${row.id} ${places[row.file]} ${fold([row.under, row.lead, row.source].join(" "))}`,
    day: dayAdded(row),
    origins: originsOf(row),
  }));
  return all.sort((a, b) => Number(a.day < b.day) - Number(a.day > b.day));
});

const vocabulary = lazy(() => [...new Set(searchIndex().flatMap(({ text }) => text.match(/\p{L}{4,}/gu) ?? []))]);
const wordBreaks = new Intl.Segmenter(undefined, { granularity: "word" });

/**
 * A text as its words and what lies between them, also in scripts that have no spaces.
 * @param {string} text
 */
export function piecesOf(text) {
  return [...wordBreaks.segment(text)];
}

/**
 * @param {Indexed} item
 * @param {string} term
 */
function has({ text, context }, term) {
  return text.includes(term) || context.includes(term);
}

/**
 * Whether one letter is missing, added, changed, or swapped with the next.
 * @param {string} typed
 * @param {string} word
 */
function isSlipFor(typed, word) {
  let at = 0;
  while (at < typed.length && typed[at] === word[at]) {
    at++;
  }
  const [a, b] = [typed.slice(at), word.slice(at)];
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || a[1] + a[0] + a.slice(2) === b;
}

/**
 * @param {string} word
 * @returns {string[]} What is looked for in its place.
 */
function termsFor(word) {
  const stem = word.replace(ENDING, "");
  if (searchIndex().some((item) => has(item, stem))) {
    return [stem];
  }
  const parts = piecesOf(word).flatMap(({ segment, isWordLike }) => (isWordLike ? segment : []));
  if (parts.length > 0 && parts[0] !== word) {
    return parts.flatMap(termsFor);
  }
  return [(word.length >= SHORTEST_SLIP && vocabulary().find((known) => isSlipFor(word, known))) || word];
}

/**
 * A phrase in quotes is taken as it is.
 * @param {string} words
 */
export function termsOf(words) {
  const typed = [...fold(words).matchAll(/"([^"]+)"|[^\s"]+/g)];
  return typed.flatMap(([word, phrase]) => phrase ?? termsFor(word));
}

/**
 * Those that have every term, first in their own text and then in their place. If none has, those that have the rarest.
 * @param {Indexed[]} items
 * @param {string[]} terms
 */
export function matching(items, terms) {
  const whole = items.filter((item) => terms.every((term) => has(item, term)));
  if (whole.length > 0 || terms.length < 2) {
    const byPlace = Map.groupBy(whole, ({ text }) => terms.every((term) => text.includes(term)));
    return { found: [true, false].flatMap((isInText) => byPlace.get(isInText) ?? []), isPartial: false };
  }
  /** @type {Map<Indexed, number>} */
  const scores = new Map();
  for (const term of terms.filter((each) => !/^[a-z]{1,2}$/.test(each))) {
    const holders = items.filter(({ text }) => text.includes(term));
    for (const item of holders) {
      scores.set(item, (scores.get(item) ?? 0) + Math.log(1 + items.length / holders.length));
    }
  }
  return { found: [...scores].sort((a, b) => b[1] - a[1]).map(([item]) => item), isPartial: true };
}
