// The page changes nothing. It writes commands for the user to run.

import { data, fileOf } from "./data.js";
import { announce, button, el } from "./dom.js";

/**
 * One word of a POSIX shell's command. Names come from memory, which must not be able to add a command.
 * @param {string} word
 */
export function quoted(word) {
  if (word.startsWith("~/")) {
    return `~/${quotedWhole(word.slice(2))}`;
  }
  return quotedWhole(word);
}

/** @param {string} word */
function quotedWhole(word) {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {...string} words */
export function memrepo(...words) {
  return [data.command, ...words].join(" ");
}

/**
 * A command takes the entries of one repo, so those of several make several.
 * @param {string} verb
 * @param {import("./data.js").Row[]} rows
 * @param {(repo: string | null) => string[]} flags Gets the name of a further repo.
 */
export function commandOn(verb, rows, flags = () => []) {
  const commands = [];
  for (const [repo, own] of Map.groupBy(rows, (row) => fileOf(row).repo)) {
    const name = repo === 0 ? null : quoted(data.repos[repo].name);
    const ids = new Set(own.map((row) => row.id));
    commands.push(memrepo(verb, [...ids].join(" "), ...(name ? ["--from", name] : []), ...flags(name)));
  }
  return commands.join(" && ");
}

/**
 * A command, and a button that copies it.
 * @param {string} text
 */
export function commandBox(text) {
  const code = el("code", "", text);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      copy.textContent = "Press Ctrl+C";
    }
    announce(copy.textContent);
    setTimeout(() => {
      copy.textContent = "Copy";
    }, 2000);
  });
  copy.setAttribute("aria-label", `Copy ${text.slice(0, 80)}`);
  return el("div", "command", code, copy);
}

/**
 * @param {import("./dom.js").Child | import("./dom.js").Child[]} purpose
 * @param {string} text
 */
export function offer(purpose, text) {
  return el("div", "offer", el("p", "quiet", purpose), commandBox(text));
}
