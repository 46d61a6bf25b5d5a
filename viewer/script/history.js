// The page of commits, and the chart of changes by day.

import { CHANGE_KINDS, commitCard } from "./changes.js";
import { data } from "./data.js";
import { el, menu, nothing, paged, pageHead } from "./dom.js";
import { addressOf, refine } from "./route.js";
import { ageOf, counted, dayOf, daysAgo, longDay } from "./words.js";

/** @param {import("./data.js").Commit} commit */
function makerOf(commit) {
  return commit.author ?? commit.by ?? "you";
}

/** @param {import("./data.js").Commit} commit */
export function dayOfCommit(commit) {
  return dayOf(new Date(commit.time));
}

/**
 * A bar for each of the last days.
 * @param {number} days
 */
export function activity(days) {
  const byDay = Map.groupBy(data.commits, dayOfCommit);
  const bars = Array.from({ length: days }, (_, at) => {
    const day = daysAgo(days - 1 - at);
    return { day, changes: (byDay.get(day) ?? []).reduce((sum, commit) => sum + commit.total, 0) };
  });
  // One import can be a thousand times an ordinary day.
  const tallest = Math.log1p(Math.max(1, ...bars.map(({ changes }) => changes)));
  const chart = bars.map(({ day, changes }) => {
    const title = `${longDay(day)}: ${counted(changes, "change")}`;
    if (changes === 0) {
      return el("span", { title });
    }
    const bar = el("a", { title, "aria-label": title, href: addressOf("history", { day }) });
    bar.style.height = `${(100 * Math.log1p(changes)) / tallest}%`;
    return bar;
  });
  const scale = el("div", "scale quiet", el("span", "", `${days} days ago`), el("span", "", "today"));
  return el("div", "activity", el("div", "bars", chart), scale);
}

/** @param {URLSearchParams} query */
export function historyPage(query) {
  const [by, kind, day] = ["by", "change", "day"].map((key) => query.get(key) ?? "");
  const shown = [];
  for (const commit of data.commits) {
    const changes = commit.changes.filter((change) => !kind || change.kind === kind);
    if ((!by || makerOf(commit) === by) && (!day || dayOfCommit(commit) === day) && (!kind || changes.length > 0)) {
      shown.push({ commit, changes, opensDay: shown.length === 0 });
    }
  }
  for (let at = 1; at < shown.length; at++) {
    shown[at].opensDay = dayOfCommit(shown[at].commit) !== dayOfCommit(shown[at - 1].commit);
  }
  /**
   * @param {string} key
   * @param {string} label
   * @param {string[]} values
   * @param {(value: string) => string} name
   */
  const filter = (key, label, values, name) => {
    /** @type {[string, string][]} */
    const options = [...new Set(values)].map((value) => [value, name(value)]);
    return menu(
      `Filter by ${key === "by" ? "author" : key}`,
      [["", label], ...options],
      query.get(key) ?? "",
      (value) => refine({ [key]: value }),
    );
  };
  const controls = [
    filter("by", "By anyone", data.commits.map(makerOf), (name) => `By ${name}`),
    filter("change", "Any change", CHANGE_KINDS, (name) => `Only ${name}`),
    filter("day", "Any day", data.commits.map(dayOfCommit), longDay),
  ];
  const list = paged(
    shown,
    ({ commit, changes, opensDay }) => {
      const its = dayOfCommit(commit);
      return el(
        "div",
        "",
        opensDay && el("h2", "group", longDay(its), el("span", "quiet", ageOf(its))),
        commitCard(commit, changes),
      );
    },
    { first: 20, onScroll: true },
  );
  const head = pageHead("History", `${counted(shown.length, "commit")}, newest first`, controls);
  return [head, el("div", "card", activity(60)), shown.length > 0 ? list : nothing("No commit matches")];
}
