// The address after `#` holds all that is being looked at, so that a reload or the back button brings it back.

import { data, labelOf } from "./data.js";
import { keepPlace } from "./place.js";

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

/**
 * @param {import("./data.js").Note} file
 * @param {import("./data.js").Row} [row] The one to scroll to.
 */
export function noteAddress(file, row) {
  return addressOf("notes", { file: labelOf(file), row: row?.id ?? "" });
}

/**
 * An entry opens over whatever page is shown.
 * @param {import("./data.js").Row} row
 */
export function entryValues(row) {
  return { entry: row.id, at: labelOf(data.files[row.file]) };
}

/**
 * The panel is one step of the history, however many entries are opened in it.
 * @param {import("./data.js").Row} row
 */
export function openEntry(row) {
  keepPlace();
  const address = addressWith(entryValues(row));
  if (currentRoute().query.has("entry")) {
    history.replaceState(history.state, "", address);
  } else {
    history.pushState({ ...history.state, isPanel: true }, "", address);
  }
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function closeEntry() {
  if (history.state?.isPanel) {
    history.back();
  } else {
    refine({ entry: "", at: "" });
  }
}
