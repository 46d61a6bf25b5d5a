// Keeps the reader's place with each step of the browser's history, so that Back and a reload return to it.

import { byId } from "./dom.js";

/** @typedef {{top: number, shown: number[], unfolded: number[]}} Place */

function lists() {
  return [...byId("page").querySelectorAll(/** @type {"div"} */ ("[data-shown]"))];
}

function sections() {
  return [...byId("page").querySelectorAll("details")];
}

export function keepPlace() {
  /** @type {Place} */
  const place = {
    top: scrollY,
    shown: lists().map((list) => Number(list.dataset.shown)),
    unfolded: sections().flatMap((section, at) => (section.open ? at : [])),
  };
  history.replaceState({ ...history.state, place }, "");
}

/** @param {Place} place */
export function returnTo({ top, shown, unfolded }) {
  for (const at of unfolded) {
    sections()[at]?.setAttribute("open", "");
    // The browser's own event would come only after the scrolling below.
    sections()[at]?.dispatchEvent(new Event("toggle"));
  }
  for (const [at, number] of shown.entries()) {
    lists()[at]?.dispatchEvent(new CustomEvent("show", { detail: number }));
  }
  scrollTo(0, top);
}

export function startKeepingPlace() {
  history.scrollRestoration = "manual";
  let timer = 0;
  const soon = () => {
    clearTimeout(timer);
    // Browsers refuse a page that changes its history many times a second.
    timer = setTimeout(keepPlace, 150);
  };
  addEventListener("scroll", soon);
  addEventListener("click", soon);
  addEventListener("click", keepPlace, { capture: true });
  addEventListener("beforeunload", keepPlace);
}
