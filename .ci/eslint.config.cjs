// ESLint's recommended rules, for the scripts in this repository. .ci/lint installs the packages.
"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { files: ["**/*.cjs", "**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["**/*.js", "**/*.mjs"], languageOptions: { globals: globals.browser } },
];
