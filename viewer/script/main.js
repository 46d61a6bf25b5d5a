// Shows the page that the address names.

import { currentRows, data, dreams, shownFiles } from "./data.js";
import { byId, el } from "./dom.js";
import { dreamsPage } from "./dreams.js";
import { entriesPage } from "./entries.js";
import { showEntry, startEntryPanel } from "./entry.js";
import { harnessesPage } from "./harnesses.js";
import { historyPage } from "./history.js";
import { showKeys, startKeys } from "./keys.js";
import { notesPage } from "./notes.js";
import { overviewPage } from "./overview.js";
import { returnTo, startKeepingPlace } from "./place.js";
import { addressOf, currentRoute, refine } from "./route.js";
import { searchIndex } from "./search.js";
import { clockOf, dayOf, longDay } from "./words.js";

/** @type {Record<string, (query: URLSearchParams) => import("./dom.js").Child[]>} */
const PAGES = {
  overview: overviewPage,
  harnesses: harnessesPage,
  entries: entriesPage,
  notes: notesPage,
  history: historyPage,
  dreams: dreamsPage,
};

const stage = byId("page");
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
/** What the stage shows: its address without the open entry, and which page or file that is. */
let onStage = { address: "", subject: "" };

function showRoute() {
  const { page, query } = currentRoute();
  const address = addressOf(page, { ...Object.fromEntries(query), entry: "", at: "" });
  showEntry(query);
  if (address === onStage.address) {
    return;
  }
  const subject = `${page} ${query.get("file")}`;
  const isRefinement = subject === onStage.subject;
  const isFirst = onStage.address === "";
  onStage = { address, subject };

  scrollTo(0, 0);
  const control = stage.contains(document.activeElement) && document.activeElement?.getAttribute("aria-label");
  stage.dataset.page = page;
  stage.replaceChildren(el("div", "", PAGES[Object.hasOwn(PAGES, page) ? page : "overview"](query)));
  document.title = `${stage.querySelector("h1")?.textContent ?? "Memory"} · memrepo`;
  for (const link of document.querySelectorAll(/** @type {"a"} */ ("nav a"))) {
    link.ariaCurrent = link.dataset.page === page ? "page" : null;
  }
  if (document.activeElement !== searchBox || page !== "entries") {
    searchBox.value = query.get("q") ?? "";
  }
  if (history.state?.place) {
    returnTo(history.state.place);
  } else {
    stage.querySelector(".sought")?.scrollIntoView({ block: "center" });
  }
  if (isRefinement && control) {
    // The filter that was just used has been built anew.
    stage.querySelector(/** @type {"a"} */ (`[aria-label="${CSS.escape(control)}"]`))?.focus();
  } else if (!isFirst && document.activeElement !== searchBox && !query.get("entry")) {
    stage.focus({ preventScroll: true });
  }
}

function search() {
  if (currentRoute().page === "entries") {
    refine({ q: searchBox.value });
  } else {
    location.hash = addressOf("entries", { q: searchBox.value });
  }
  // The browser's own event would come a frame later.
  showRoute();
}

/** The choice of light or dark is kept where the browser lets a local file keep anything. */
function startTheme() {
  const root = document.documentElement;
  try {
    root.dataset.theme = localStorage.getItem("memrepo-theme") ?? "";
  } catch {
    root.dataset.theme = "";
  }
  byId("theme").addEventListener("click", () => {
    const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.dataset.theme || usual) === "dark" ? "light" : "dark";
    root.dataset.theme = next === usual ? "" : next;
    try {
      localStorage.setItem("memrepo-theme", root.dataset.theme);
    } catch {
      // It then lasts until a reload.
    }
  });
}

function labelFrame() {
  const counts = {
    overview: data.questions.length + data.harnesses.flatMap(({ troubles }) => troubles).length,
    harnesses: data.harnesses.length,
    entries: currentRows.length,
    notes: shownFiles.length,
    dreams: dreams.length,
  };
  for (const [page, number] of Object.entries(counts)) {
    if (number > 0) {
      const count = el("span", page === "overview" ? "count warning" : "count", number.toLocaleString("en"));
      document.querySelector(`nav [data-page=${page}]`)?.append(count);
    }
  }
  const made = `${longDay(dayOf(new Date(data.made)))}, ${clockOf(data.made)}`;
  byId("made").append(`As of ${made}. Run `, el("code", "", "memrepo view"), " again to bring it up to date.");
}

startTheme();
labelFrame();
startKeys();
startKeepingPlace();
startEntryPanel();
searchBox.addEventListener("input", search);
byId("help").addEventListener("click", showKeys);
byId("skip").addEventListener("click", () => stage.focus());
addEventListener("hashchange", showRoute);
showRoute();
// Once the page is drawn, so that the first keystroke need not wait for it.
requestAnimationFrame(() => setTimeout(searchIndex));
