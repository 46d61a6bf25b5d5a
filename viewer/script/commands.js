// The page changes nothing. It writes commands for the user to run.

import { data } from "./data.js";
import { announce, button, el } from "./dom.js";
import { message } from "./words.js";

/** The commands that a message may hand out. Its other backticks may be part of a name that memory has chosen. */
const ADVISED =
  /`memrepo (sync|adapt|lint|status|review|commit(?: --in \w[\w-]*)?|install (?:--in-projects|--inline [\w-]+))`/g;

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

/**
 * A command that needs words from the user. There is none until they are typed.
 * @param {string} label
 * @param {(word: string) => string} command Gets them quoted.
 */
export function offerWithField(label, command) {
  const field = el("input", { type: "text", "aria-label": label, placeholder: label });
  const result = el("div");
  field.addEventListener("input", () => {
    const words = field.value.trim();
    result.replaceChildren(words && commandBox(command(quotedWhole(words))));
  });
  return el("div", "offer", field, result);
}

/**
 * A message, with the commands that it names ready to copy.
 * @param {string} text
 * @param {string} otherwise The command to give if it names none.
 */
export function advice(text, otherwise = "") {
  const named = new Set([...text.matchAll(ADVISED)].map(([, words]) => words));
  const commands = named.size > 0 || !otherwise ? [...named] : [otherwise];
  const boxes = commands.map((words) => commandBox(memrepo(words)));
  return el("div", "advice", el("p", "quiet", message(text)), boxes);
}

/**
 * The command that brings an entry into a prompt that lacks it.
 * @param {import("./data.js").Row} row
 * @param {string} remedy
 */
export function remedyBox(row, remedy) {
  return commandBox(
    memrepo(remedy.replace(/\{(id|text)\}/g, (_, part) => quotedWhole(part === "id" ? row.id : row.text))),
  );
}

export function rememberOffer() {
  return offerWithField("Something to tell every agent", (words) => memrepo("remember", "--", words));
}
