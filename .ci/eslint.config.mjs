// For the JavaScript outside the golden set, with the packages that the golden set installs.
import { createRequire } from "node:module";

const require = createRequire(new URL("../golden-set/programs/javascript/", import.meta.url));
const globals = require("globals");

export default [
  require("@eslint/js").configs.recommended,
  { files: ["src/**"], languageOptions: { globals: globals.browser } },
  { files: ["src/runner/**", "tests/**", ".ci/**", "packaging/**"], languageOptions: { globals: globals.node } },
  { files: ["tests/fixtures/causes/jest/**", "tests/fixtures/flaky/**"], languageOptions: { globals: globals.jest } },
];
