// The list of files, and one file as a document.

import { addTo, data, labelOf, lazy, originsOf, rowsIn, shownFiles, titleOf } from "./data.js";
import { card, el, folded, nothing, paged, pageHead } from "./dom.js";
import { linksIn, prose } from "./prose.js";
import { addressOf, noteAddress } from "./route.js";
import { badges, briefRow, chip, entryLink, opening, placeLink } from "./rows.js";
import { tickBox } from "./selection.js";
import { counted, countedEntries } from "./words.js";

/**
 * @typedef {import("./data.js").Note} Note
 * @typedef {NonNullable<Note["blocks"]>[number]} Block
 */

export const ABOUT = { user: "about you", feedback: "how you like to work" };
/** With more groups of files than this, only the first is shown unasked. */
const MOST_OPEN_GROUPS = 8;
const KIND_ORDER = ["memory", "learned", "note", "archive"];

const backlinks = lazy(() => {
  /** @type {Map<Note, {from: Note, block: Block}[]>} */
  const links = new Map();
  for (const from of shownFiles) {
    for (const block of from.blocks ?? []) {
      for (const target of new Set(linksIn((typeof block === "number" ? data.rows[block] : block).markup))) {
        addTo(links, data.files[target], { from, block });
      }
    }
  }
  return links;
});

/** @param {URLSearchParams} query */
export function notesPage(query) {
  const label = query.get("file");
  if (!label) {
    return allNotes();
  }
  const file = shownFiles.find((each) => labelOf(each) === label);
  const back = el("p", "", el("a", { href: addressOf("notes") }, "See all notes"));
  return file ? oneNote(file, query.get("row")) : [nothing("This page has no such file", back)];
}

/** @param {Note} file */
function groupOf(file) {
  const place = file.kind === "archive" ? "Archive" : file.project || "For every project";
  return file.repo === 0 ? place : `${data.repos[file.repo].name} / ${place}`;
}

function allNotes() {
  const sorted = shownFiles.toSorted((a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind));
  const groups = [...Map.groupBy(sorted, groupOf)];
  const sections = groups.map(([name, files], at) => {
    const heading = el("h2", "group", name, el("span", "quiet", counted(files.length, "file")));
    const tiles = () => paged(files, noteTile, { first: 12, classes: "tiles" });
    return groups.length > MOST_OPEN_GROUPS && at > 0 ? folded([heading], tiles) : el("section", "", heading, tiles());
  });
  return [
    pageHead("Notes", `${counted(shownFiles.length, "file")} of Markdown, in ${data.repos[0].path}`),
    ...sections,
  ];
}

/** @param {Note} file */
function noteTile(file) {
  const rows = rowsIn(file);
  const about = file.about && el("span", "badge", ABOUT[file.about]);
  const listed = (file.blocks ?? []).filter((block) => typeof block !== "number" && block.level === 0).length;
  const sizes = [
    (rows.length > 0 || listed === 0) && el("span", "", countedEntries(rows.length)),
    listed > 0 && el("span", "", `${counted(listed, "note")} listed`),
  ];
  return el(
    "a",
    { class: "tile stop", href: noteAddress(file) },
    el("strong", "", titleOf(file)),
    el("p", "", (file.description ?? rows[0]?.text ?? "").slice(0, 300)),
    el("div", "facts", sizes, about),
  );
}

/**
 * @param {Note} file
 * @param {string | null} sought The id of the entry to open it at.
 */
function oneNote(file, sought) {
  const about = file.about && el("span", "badge", ABOUT[file.about]);
  const trail = el(
    "div",
    "facts",
    el("a", { href: addressOf("notes") }, "Notes"),
    "›",
    el("code", "", labelOf(file)),
    about,
  );
  const blocks = file.blocks ?? [];
  const at = blocks.findIndex((block) => typeof block === "number" && data.rows[block].id === sought);
  const authors = new Set(rowsIn(file).map((row) => originsOf(row).join()));
  const render = (/** @type {Block} */ block) => {
    const element = noteBlock(block, authors.size > 1);
    element.classList.toggle("sought", block === blocks[at]);
    return element;
  };
  const body = paged(blocks, render, { first: at + 150, classes: "card document", onScroll: true });
  const links = backlinks().get(file) ?? [];
  const linked = card(
    "Linked from",
    links.length > 0 ? paged(links, backlink, { first: 20 }) : el("p", "quiet", "Nothing links to this file."),
  );
  linked.id = "backlinks";
  const empty = el("div", "card quiet", "This file has no entries.");
  return [
    trail,
    pageHead(titleOf(file), file.description),
    el("div", "with-aside", blocks.length > 0 ? body : empty, linked),
  ];
}

/**
 * @param {Block} block
 * @param {boolean} namesAuthor
 */
function noteBlock(block, namesAuthor) {
  if (typeof block !== "number") {
    const tag = block.level < 3 ? "h2" : "h3";
    return block.level === 0 ? el("div", "index-line", prose(block)) : el(tag, "", prose(block));
  }
  const row = data.rows[block];
  const author = namesAuthor && originsOf(row).map(chip);
  const marker = row.marker !== undefined && el("span", "marker", row.marker || "•");
  const body = el("div", "row-body", prose({ text: row.text, markup: row.markup }), author, badges(row));
  return opening(el("article", "row brief", el("label", "tick", tickBox(row)), marker, body, entryLink(row)), row);
}

/** @param {{from: Note, block: Block}} link */
function backlink({ from, block }) {
  const place = el("div", "facts", placeLink(from, typeof block === "number" ? data.rows[block] : undefined));
  if (typeof block === "number") {
    return briefRow(data.rows[block], el("div", "", place, prose(data.rows[block])));
  }
  return el("div", "row brief", el("div", "row-body", place, el("span", "quiet", "Lists it in its index")));
}
