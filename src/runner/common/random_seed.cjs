// @ts-check
// V8 seeds Math.random from this flag in every context that has not drawn yet, so in Jest's and Vitest's too.

/** @type {number} */
const seed = Number(process.env.FLAKEWARD_RANDOM);
require("node:v8").setFlagsFromString(`--random-seed=${seed}`);
