// An entry in a list, and the small signs that go with it.

import { data, fileOf, labelOf, originsOf, outdatedPairOf, standingOf, titleOf, verdictsOf } from "./data.js";
import { el } from "./dom.js";
import { dayAdded } from "./lineage.js";
import { markTerms, prose } from "./prose.js";
import { addressWith, entryValues, noteAddress, openEntry } from "./route.js";
import { tickBox } from "./selection.js";
import { ageOf, longDay } from "./words.js";

/** @typedef {import("./data.js").Row} Row */

export const STATES = { loaded: "Loaded", summarised: "Summarised", on_demand: "On demand", not_loaded: "Not loaded" };
const HUES = [45, 165, 20, 255, 310, 110, 205, 350, 80, 280, 140, 230, 330, 185, 60];

/**
 * A source or a harness, in a colour that it has everywhere on the page.
 * @param {string} name
 */
export function chip(name) {
  const element = el("span", "chip", name);
  const place = data.harnesses.findIndex((harness) => harness.name.split(":")[0] === name.split(":")[0]);
  if (place >= 0) {
    element.classList.add("tinted");
    element.style.setProperty("--hue", String(HUES[place % HUES.length]));
  }
  return element;
}

/** @param {Row} row */
export function badges(row) {
  const standing = standingOf(row);
  return [
    standing === "archived" && el("span", "badge", "archived"),
    standing === "former" && el("span", "badge", "no longer in the repo"),
    row.flags?.includes("disputed") && el("span", "badge warning", "disputed"),
    row.flags?.includes("uncollected") && el("span", "badge", "not synced yet"),
    outdatedPairOf(row) && el("span", "badge warning", "may be outdated"),
    row.gone && el("span", { class: "badge warning", title: row.gone }, "cites a gone file"),
  ];
}

/**
 * A dot for each harness, filled where its prompt has the entry.
 * @param {Row} row
 */
function reachDots(row) {
  const verdicts = verdictsOf(row);
  const lines = verdicts.map(({ state }, at) => `${data.harnesses[at].name}: ${STATES[state].toLowerCase()}`);
  const dots = verdicts.map(({ state }) => el("i", `dot ${state}`));
  const label = lines.join("\n");
  return verdicts.length > 0 && el("span", { class: "dots", role: "img", title: label, "aria-label": label }, dots);
}

/** What the dots mean. */
export function legend() {
  const keys = Object.entries(STATES).map(([state, name]) => el("span", "state", el("i", `dot ${state}`), name));
  return el("div", "legend", keys);
}

/**
 * @param {import("./data.js").Note} file
 * @param {Row} [row] The one to open it at.
 */
export function placeLink(file, row) {
  const name = file.kind === "note" ? titleOf(file) : file.path.replace(/^projects\/[^/]+\//, "");
  const text = [file.repo > 0 && data.repos[file.repo].name, file.project, name].filter(Boolean).join(" / ");
  const attributes = { class: "place", title: labelOf(file) };
  return file.blocks ? el("a", { ...attributes, href: noteAddress(file, row) }, text) : el("span", attributes, text);
}

/**
 * The link that opens an entry. Its address is made when it is used, since the page's may change meanwhile.
 * @param {Row} row
 */
export function entryLink(row) {
  const link = el("a", { class: "open", href: addressWith(entryValues(row)), "aria-label": `Open ${row.id}` }, row.id);
  link.addEventListener("click", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      openEntry(row);
    }
  });
  return link;
}

/**
 * Lets a click anywhere on an element open an entry, unless it is on a control or ends a selection of text.
 * @param {HTMLElement} element
 * @param {Row} row
 */
export function opening(element, row) {
  element.classList.add("opens");
  element.addEventListener("click", (event) => {
    const isOnControl = event.target instanceof Element && event.target.closest("a, input, button, label");
    if (!isOnControl && getSelection()?.isCollapsed !== false) {
      element.querySelector(/** @type {"a"} */ ("a.open"))?.focus({ preventScroll: true });
      openEntry(row);
    }
  });
  return element;
}

/**
 * @param {Row} row
 * @param {string[]} terms Words to mark.
 */
export function entryRow(row, terms = []) {
  const day = dayAdded(row);
  const text = prose(row);
  const context = el("span", "context", placeLink(fileOf(row), row), row.under && ` › ${row.under}`);
  if (terms.length > 0) {
    markTerms(text, terms);
    markTerms(context, terms);
  }
  const age = day && el("span", { title: longDay(day) }, ageOf(day));
  const facts = el("div", "facts", originsOf(row).slice(0, 3).map(chip), context, age, badges(row));
  const side = el("div", "row-side", reachDots(row), entryLink(row));
  return opening(
    el("article", "row", el("label", "tick", tickBox(row)), el("div", "row-body", text, facts), side),
    row,
  );
}

/**
 * An entry where there is little room, or where the page says the rest.
 * @param {Row} row
 * @param {import("./dom.js").Child} text
 * @param {...(import("./dom.js").Child | import("./dom.js").Child[])} after
 */
export function briefRow(row, text = prose(row), ...after) {
  return opening(el("article", "row brief", el("div", "row-body", text), ...after, entryLink(row)), row);
}
