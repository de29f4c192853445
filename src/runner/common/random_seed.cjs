// @ts-check
// V8 seeds Math.random from this flag in every context that has not drawn yet, so in Jest's and Vitest's too.

/** @type {number} */
const seed = Number(process.env.FLAKEWARD_RANDOM);
require("node:v8").setFlagsFromString(`--random-seed=${seed}`);

// Workers share the seed, so each has ids of its own.
const crypto = require("node:crypto");
const worker = process.env.JEST_WORKER_ID ?? process.env.VITEST_WORKER_ID ?? "";
let drawn = 0;
/** @returns {import("node:crypto").UUID} */
crypto.randomUUID = () => {
  const hex = crypto.createHash("sha256").update(`${seed}:${worker}:${drawn++}`).digest("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(12, 15)}-8${hex.slice(15, 18)}-${hex.slice(18, 30)}`;
};
require("node:module").syncBuiltinESMExports();
