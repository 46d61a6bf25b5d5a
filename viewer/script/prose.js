// Memory as elements: rendered, with search words marked, or beside its earlier wording.

import { data, titleOf } from "./data.js";
import { el } from "./dom.js";
import { noteAddress } from "./route.js";

/** @type {(keyof HTMLElementTagNameMap)[]} */
const TAGS = [
  "p",
  "ul",
  "ol",
  "li",
  "h4",
  "blockquote",
  "pre",
  "code",
  "table",
  "tr",
  "td",
  "em",
  "strong",
  "s",
  "br",
  "hr",
];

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
  if (node.tag === "brackets") {
    return el("span", "", "[[", children, "]]");
  }
  if (node.href) {
    return webLink(node.href, ...children);
  }
  if (node.file !== undefined) {
    const file = data.files[node.file];
    // A bare `[[projects/shop-1f0c3a/kiln_log]]` reads better as its note's title.
    const isPath = file.path.includes("/") && `${children[0]}.md` === file.path;
    return el("a", { href: noteAddress(file), title: file.path }, isPath ? titleOf(file) : children);
  }
  if (node.tag === "a") {
    return el("span", { class: "broken", title: "This link leads to no note on this page" }, children);
  }
  const tag = TAGS.find((known) => known === node.tag) ?? "span";
  return el(tag, { start: node.start?.toString() ?? "" }, children);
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
 * Text without case or accents.
 * @param {string} text
 */
export function fold(text) {
  return text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");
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
 * A wording, with the words marked that none of the others has.
 * @param {string} text
 * @param {string[]} others
 * @param {"del" | "ins"} tag
 */
export function contrasted(text, others, tag) {
  const split = (/** @type {string} */ whole) => whole.split(/([\p{L}\p{N}]+)/u);
  const known = new Set(others.flatMap((other) => split(other.toLowerCase())));
  const pieces = split(text);
  // Words are at the odd places. What lies between two marked words is marked with them.
  const isNew = (/** @type {number} */ at) => at in pieces && !known.has(pieces[at].toLowerCase());
  const isChosen = (/** @type {number} */ at) => (at % 2 ? isNew(at) : isNew(at - 1) && isNew(at + 1));
  return el("div", { class: "prose plain", dir: "auto" }, runs(pieces, isChosen, tag));
}
