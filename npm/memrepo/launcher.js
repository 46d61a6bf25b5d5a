#!/usr/bin/env node
// @ts-check
// Runs the memrepo binary from the package that npm chose for this platform.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { optionalDependencies, version } = require("./package.json");

/** @type {NodeJS.Signals[]} */
const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/**
 * Exits as the binary does when it fails.
 * @param {string} cause
 * @param {string} fix
 * @returns {never}
 */
function fail(cause, fix) {
  console.error(`error: ${cause}\nhint: ${fix}`);
  process.exit(2);
}

/** @returns {string} */
function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `memrepo-${platform}`;
  if (!(name in optionalDependencies)) {
    fail(`memrepo has no prebuilt binary for ${platform}`, "build it from source with Cargo, as its README describes");
  }
  try {
    return require.resolve(`${name}/bin/memrepo${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${name}, which holds the memrepo binary, is not installed`,
      `reinstall memrepo with --include=optional, or install ${name}@${version} beside it`,
    );
  }
}

const binary = findBinary();

// Listen before the child starts, or an early signal would end the launcher alone and leave it running.
for (const signal of FORWARDED) {
  process.on(signal, () => {
    // A Windows console signals the child itself, and kill() there would end it abruptly.
    if (process.platform !== "win32") child.kill(signal);
  });
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`, "reinstall memrepo"));

child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code ?? 2);
  // Die of the same signal, so that a calling shell stops too. The code is for those that Node ignores.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  // Node would take SIGUSR1 as the order to open its debugger.
  if (signal !== "SIGUSR1") process.kill(process.pid, signal);
});
