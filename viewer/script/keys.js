// Shortcuts. Everything can also be reached with Tab.

import { byId } from "./dom.js";

export function showKeys() {
  /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
}

/** @param {number} step */
function moveFocus(step) {
  /** @type {HTMLElement[]} */
  const stops = [...byId("page").querySelectorAll(/** @type {"a"} */ ("a.open, a.stop"))].filter((stop) =>
    stop.checkVisibility(),
  );
  const here = document.activeElement?.closest(".row, .stop");
  const at = stops.findIndex((stop) => here?.contains(stop));
  const next = stops[at < 0 ? 0 : at + step];
  next?.focus({ preventScroll: true });
  next?.closest(".row, .stop")?.scrollIntoView({ block: "nearest" });
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => /** @type {HTMLInputElement} */ (byId("search")).select(),
  "?": showKeys,
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  x: () => document.activeElement?.closest(".row")?.querySelector("input")?.click(),
};

/** @param {KeyboardEvent} event */
function shortcutFor(event) {
  if (event.target === byId("search")) {
    return ["ArrowDown", "Enter"].includes(event.key) && !event.isComposing && SHORTCUTS.j;
  }
  if (event.target instanceof Element && event.target.matches("select, input[type=text]")) {
    return undefined;
  }
  const page = /^[1-9]$/.test(event.key) && document.querySelector("nav")?.querySelectorAll("a")[Number(event.key) - 1];
  return page ? () => page.click() : SHORTCUTS[event.key];
}

export function startKeys() {
  document.addEventListener("keydown", (event) => {
    const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"));
    const action = isOurs && shortcutFor(event);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}
