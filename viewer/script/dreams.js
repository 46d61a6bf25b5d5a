// Each dream, with the old wording beside the new.

import { changeRow, commitHead, undoOffer } from "./changes.js";
import { memrepo, offer } from "./commands.js";
import { data, dreams, fileOf } from "./data.js";
import { el, folded, nothing, paged, pageHead } from "./dom.js";
import { dayOfCommit } from "./history.js";
import { contrasted } from "./prose.js";
import { briefRow, placeLink } from "./rows.js";
import { clockOf, longDay } from "./words.js";

/** @typedef {{before: number[], after: number[]}} Rewording */

export function dreamsPage() {
  const head = pageHead(
    "Dreams",
    "A dream tidies the repo: it merges, files and archives. The old words stay in the archive.",
  );
  if (dreams.length === 0) {
    return [head, nothing("No dream is on record", offer("See what one would do:", memrepo("dream", "--dry-run")))];
  }
  return [head, paged(dreams, dreamCard, { first: 10, onScroll: true })];
}

/**
 * Entries that went, with those that they became: many into one for a merge, and one into many for a split.
 * @param {import("./data.js").Change[]} changes
 * @returns {Rewording[]}
 */
function rewordings(changes) {
  const reworded = changes.filter((change) => change.heirs || change.kind === "corrected");
  const groups = Map.groupBy(reworded, (change) => String(change.heirs ?? change.row));
  return [...groups.values()].map((group) => ({
    before: group.map((change) => change.was ?? change.row),
    after: group[0].heirs ?? [group[0].row],
  }));
}

/** @param {import("./data.js").Commit} dream */
function dreamCard(dream) {
  const pairs = rewordings(dream.changes);
  const paired = new Set(pairs.flatMap(({ before, after }) => [...before, ...after]));
  const rest = dream.changes.filter((change) => !paired.has(change.was ?? change.row));
  return el(
    "section",
    "card commit dream",
    commitHead({ ...dream, changes: [] }, `${longDay(dayOfCommit(dream))}, ${clockOf(dream.time)}`),
    undoOffer(dream),
    pairs.length > 0 && el("div", "pair labels quiet", el("span", "", "Before"), el("span", "", "After")),
    paged(pairs, pair, { first: 20 }),
    paged(rest, changeRow, { first: 10 }),
    dream.report && folded(["The dream's report"], () => el("pre", "", dream.report)),
  );
}

/** @param {Rewording} rewording */
function pair({ before, after }) {
  /**
   * @param {number[]} own
   * @param {number[]} others
   * @param {"del" | "ins"} tag
   */
  const side = (own, others, tag) => {
    const texts = others.map((at) => data.rows[at].text);
    const rows = own.map((at) => data.rows[at]);
    const shown = rows.map((row) =>
      briefRow(row, el("div", "", contrasted(row.text, texts, tag), el("div", "facts", placeLink(fileOf(row))))),
    );
    return el("div", tag === "del" ? "before" : "after", shown);
  };
  return el("div", "pair", side(before, after, "del"), side(after, before, "ins"));
}
