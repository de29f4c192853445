#!/usr/bin/env node
// @ts-check
// Starts this platform's binary. The status is 0 only when that binary exited with 0.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

const COULD_NOT_JUDGE = 2;
const isWindows = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(COULD_NOT_JUDGE);
}

/** @returns {string} */
function binary() {
  const name = `@flakeward/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/flakeward${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(`${name} is missing: install flakeward with its optional dependencies, or build it with cargo`);
  }
}

process.exitCode = COULD_NOT_JUDGE;
const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });

/** @type {NodeJS.Signals[]} */
const signals = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
for (const signal of signals) {
  // A terminal has sent Ctrl-C to the binary already, and a second one would make the tests skip their clean-up.
  const isSentToBoth = isWindows || (signal === "SIGINT" && isatty(0));
  process.on(signal, () => isSentToBoth || child.kill(signal));
}

child.on("error", (error) => fail(`cannot start flakeward: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? COULD_NOT_JUDGE)));
