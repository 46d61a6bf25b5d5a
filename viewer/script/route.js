// The address after `#` holds all that is being looked at, so that a reload or the back button brings it back.

import { data, labelOf } from "./data.js";

/** @typedef {{page: string, query: URLSearchParams}} Route */

/** @returns {Route} */
export function currentRoute() {
  const [, page = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { page: page || "overview", query: new URLSearchParams(query) };
}

/**
 * @param {string} page
 * @param {Record<string, string>} values Empty ones are left out.
 */
export function addressOf(page, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return `#/${page === "overview" ? "" : page}${query && `?${query}`}`;
}

/** @param {Record<string, string>} values */
export function addressWith(values) {
  const { page, query } = currentRoute();
  return addressOf(page, { ...Object.fromEntries(query), ...values });
}

/**
 * Changes the address without a step in the browser's history.
 * @param {Record<string, string>} values
 */
export function refine(values) {
  location.replace(addressWith(values));
}

/** @param {import("./data.js").Note} file */
export function noteAddress(file) {
  return addressOf("notes", { file: labelOf(file) });
}

/**
 * An entry opens over whatever page is shown.
 * @param {import("./data.js").Row} row
 */
export function entryValues(row) {
  return { entry: row.id, at: labelOf(data.files[row.file]) };
}

/** @param {import("./data.js").Row} row */
export function openEntry(row) {
  location.hash = addressWith(entryValues(row));
}
