// Memory as elements: rendered, with search words marked, or beside its earlier wording.

import { data, titleOf } from "./data.js";
import { el } from "./dom.js";
import { noteAddress } from "./route.js";
import { fold, piecesOf } from "./search.js";

/** Comparing costs the product of two lengths, so a longer text is not marked. */
const MOST_COMPARED = 1500;

/** @type {(keyof HTMLElementTagNameMap)[]} */
const TAGS = ["pre", "code", "strong"];

/**
 * @param {string} address
 * @param {...(Node | string)} children
 */
export function webLink(address, ...children) {
  if (!/^(https?:\/\/|mailto:)\S+$/.test(address)) {
    return el("span", "", children);
  }
  return el("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, children);
}

/**
 * @param {import("./data.js").Markup} node
 * @returns {Node | string}
 */
function build(node) {
  if (typeof node === "string") {
    return node;
  }
  const children = node.children.map(build);
  if (node.href) {
    return webLink(node.href, ...children);
  }
  if (node.file !== undefined) {
    const file = data.files[node.file];
    return el("a", { href: noteAddress(file), title: titleOf(file) }, children);
  }
  if (node.tag === "a") {
    return el("span", { class: "broken", title: "This link leads to no note on this page" }, children);
  }
  const tag = TAGS.find((known) => known === node.tag) ?? "span";
  return el(tag, "", tag === "pre" ? children : children.flatMap(withFaintSigns));
}

/**
 * Markdown's signs stay, and step back.
 * @param {Node | string} child
 * @returns {(Node | string)[]}
 */
function withFaintSigns(child) {
  const parts = typeof child === "string" ? child.split(/(^\*\*|\*\*$|^`+|`+$)/) : [child];
  return parts.map((part, at) => (at % 2 ? el("span", "sign", part) : part));
}

/** @param {import("./data.js").Prose} text */
export function prose({ text, markup, lead }) {
  const before = lead && el("span", "lead-in", `${lead.replace(/^[*_]+|[*_]+$/g, "")} `);
  return el("div", { class: "prose", dir: "auto" }, before, markup ? markup.map(build) : text);
}

/**
 * The files that a text links to.
 * @param {import("./data.js").Markup[] | null | undefined} markup
 * @returns {number[]}
 */
export function linksIn(markup) {
  const inNode = (/** @type {import("./data.js").Markup} */ node) =>
    typeof node === "string" ? [] : (node.file ?? linksIn(node.children));
  return (markup ?? []).flatMap(inNode);
}

/**
 * Marks the places where an element has any of these folded words.
 * @param {Element} element
 * @param {string[]} terms
 */
export function markTerms(element, terms) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) {
    nodes.push(/** @type {Text} */ (walker.currentNode));
  }
  for (const node of nodes) {
    const whole = fold(node.data);
    if (terms.some((term) => whole.includes(term))) {
      node.replaceWith(...marked(node.data, terms));
    }
  }
}

/**
 * @param {string} text
 * @param {string[]} terms
 */
function marked(text, terms) {
  // Folding changes lengths, so each folded unit remembers which character it came from.
  const characters = [...text];
  const pieces = characters.map((character) => (character < "\x80" ? character.toLowerCase() : fold(character)));
  const owners = [];
  for (let at = 0; at < pieces.length; at++) {
    for (let unit = 0; unit < pieces[at].length; unit++) {
      owners.push(at);
    }
  }
  const whole = pieces.join("");
  const hits = new Set();
  for (const term of terms) {
    for (let at = whole.indexOf(term); at >= 0; at = whole.indexOf(term, at + term.length)) {
      for (const owner of owners.slice(at, at + term.length)) {
        hits.add(owner);
      }
    }
  }
  return runs(characters, (at) => hits.has(at), "mark");
}

/**
 * Joins pieces of text, with each run of chosen ones in an element.
 * @param {string[]} pieces
 * @param {(at: number) => boolean} isChosen
 * @param {"mark" | "del" | "ins"} tag
 */
function runs(pieces, isChosen, tag) {
  const nodes = [];
  let start = 0;
  for (let end = 1; end <= pieces.length; end++) {
    if (end === pieces.length || isChosen(end) !== isChosen(start)) {
      const text = pieces.slice(start, end).join("");
      nodes.push(isChosen(start) ? el(tag, "", text) : text);
      start = end;
    }
  }
  return nodes;
}

/**
 * The places of the longest row of words that both have in the same order.
 * @param {string[]} own
 * @param {string[]} other
 */
function inCommon(own, other) {
  const longest = Array.from({ length: own.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let a = own.length - 1; a >= 0; a--) {
    for (let b = other.length - 1; b >= 0; b--) {
      longest[a][b] = own[a] === other[b] ? longest[a + 1][b + 1] + 1 : Math.max(longest[a + 1][b], longest[a][b + 1]);
    }
  }
  const places = [];
  let [a, b] = [0, 0];
  while (a < own.length && b < other.length) {
    if (own[a] === other[b]) {
      places.push(a);
      [a, b] = [a + 1, b + 1];
    } else if (longest[a + 1][b] === longest[a][b + 1] ? own[a] < other[b] : longest[a + 1][b] > longest[a][b + 1]) {
      a++;
    } else {
      b++;
    }
  }
  return places;
}

/**
 * A wording, with the words marked that none of the others has in their place.
 * @param {string} text
 * @param {string[]} others
 * @param {"del" | "ins"} tag
 */
export function contrasted(text, others, tag) {
  const split = (/** @type {string} */ whole) => piecesOf(whole).map(({ segment }) => segment);
  const wordsIn = (/** @type {string[]} */ all) =>
    all.flatMap((piece) => (piece.trim() ? piece.toLowerCase() : [])).slice(0, MOST_COMPARED);
  const pieces = split(text);
  const places = [...pieces.keys()].filter((at) => pieces[at].trim());
  const kept = new Set(others.flatMap((other) => inCommon(wordsIn(pieces), wordsIn(split(other)))));
  const changed = new Set(places.slice(0, MOST_COMPARED).filter((_, nth) => !kept.has(nth)));
  // A space between two marked words is marked with them.
  const isChosen = (/** @type {number} */ at) =>
    pieces[at].trim() ? changed.has(at) : changed.has(at - 1) && changed.has(at + 1);
  return el("div", { class: "prose", dir: "auto" }, runs(pieces, isChosen, tag));
}
