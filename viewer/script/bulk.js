// What a `forget` or a `move` of some entries takes, and the shortest way to name that.

import { memrepo, quoted } from "./commands.js";
import { data, fileOf, lazy, rowsIn, rowsWithId, shownFiles, standingOf } from "./data.js";
import { lineageOf } from "./lineage.js";

/** @typedef {import("./data.js").Row} Row */

/**
 * Splits rows where one does not belong to the one before it.
 * @param {Row[]} rows
 * @param {import("./data.js").Flag} flag Marks those that do.
 */
function runsOf(rows, flag) {
  /** @type {Row[][]} */
  const runs = [];
  for (const row of rows) {
    if (runs.length === 0 || !row.flags?.includes(flag)) {
      runs.push([]);
    }
    runs.at(-1)?.push(row);
  }
  return runs;
}

/**
 * Adds to `taken` each run of its files that goes as a whole.
 * @param {Set<Row>} taken
 * @param {import("./data.js").Flag} flag
 * @param {(run: Row[]) => boolean} goes
 */
function takeRuns(taken, flag, goes) {
  const files = [...new Set([...taken].map(fileOf))];
  for (const row of files.flatMap((file) => runsOf(rowsIn(file), flag).filter(goes).flat())) {
    taken.add(row);
  }
}

/**
 * An id names every copy of its entry in a repo.
 * @param {Row[]} rows
 */
function withCopies(rows) {
  const isCopy = (/** @type {Row} */ row, /** @type {Row} */ other) =>
    standingOf(other) !== "former" && fileOf(other).repo === fileOf(row).repo;
  return new Set(rows.flatMap((row) => rowsWithId(row.id).filter((other) => isCopy(row, other))));
}

/**
 * With their reasons, and the other wordings that dreams have left of them.
 * @param {Row[]} rows
 */
export function takenByForget(rows) {
  const wordings = (/** @type {Row} */ row) =>
    lineageOf(row).forms.filter((form) => standingOf(form) !== standingOf(row) && standingOf(form) !== "former");
  const taken = withCopies([...rows, ...rows.flatMap(wordings)]);
  takeRuns(taken, "explains", ([first]) => taken.has(first));
  return [...taken];
}

/**
 * With their reasons, the rest of their steps, and the lead-in of a list that goes whole.
 * @param {Row[]} rows
 */
export function takenByMove(rows) {
  const taken = withCopies(rows);
  const isTaken = (/** @type {Row} */ row) => taken.has(row);
  takeRuns(taken, "next_step", (steps) => steps.some(isTaken));
  takeRuns(
    taken,
    "led",
    ([lead, ...items]) => !!lead.flags?.includes("leads") && (isTaken(lead) || items.every(isTaken)),
  );
  takeRuns(taken, "explains", ([first]) => isTaken(first));
  return [...taken];
}

/** @param {import("./data.js").Note} file */
function folderOf(file) {
  return file.path.match(/^projects\/[^/]+/)?.[0] ?? "";
}

const filesByProject = lazy(() => Map.groupBy(shownFiles, (file) => `${file.repo}:${folderOf(file)}`));

/**
 * A project's folder or a note's path where all of it is meant, and ids otherwise.
 * @param {string} verb
 * @param {Row[]} rows Of one repo.
 */
function namesFor(verb, rows) {
  const byFile = Map.groupBy(rows, fileOf);
  const isWhole = (/** @type {import("./data.js").Note} */ file) =>
    (byFile.get(file)?.length ?? 0) === rowsIn(file).length;
  // A `move` of a folder leaves the notes about the user.
  const goesWithFolder = (/** @type {import("./data.js").Note} */ file) =>
    isWhole(file) && (verb === "forget" || file.about !== "user");
  const wholeProjects = [...filesByProject().values()].filter(
    (files) => folderOf(files[0]) && files.every(goesWithFolder),
  );
  const inWholeProjects = new Set(wholeProjects.flat());
  const names = new Set();
  for (const [file, own] of byFile) {
    if (own.length > 1 && isWhole(file) && !inWholeProjects.has(file) && !/^-|:/.test(file.path)) {
      names.add(quoted(file.path));
    } else if (inWholeProjects.has(file) && rows.length > 1) {
      names.add(quoted(folderOf(file)));
    } else {
      for (const row of own) {
        names.add(row.id);
      }
    }
  }
  return [...names].join(" ");
}

/**
 * A command takes the entries of one repo, so those of several make several.
 * @param {string} verb
 * @param {Row[]} rows
 * @param {(repo: string | null) => string[]} flags Gets the name of a further repo.
 */
export function commandOn(verb, rows, flags = () => []) {
  const commands = [];
  for (const [repo, own] of Map.groupBy(rows, (row) => fileOf(row).repo)) {
    const name = repo === 0 ? null : quoted(data.repos[repo].name);
    commands.push(memrepo(verb, namesFor(verb, own), ...(name ? ["--from", name] : []), ...flags(name)));
  }
  return commands.join(" && ");
}
