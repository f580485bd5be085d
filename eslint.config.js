import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { camelcase: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["CLI/report/page/*.js"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "A program's text must stay text." })),
      ],
    },
  },
  {
    files: ["bench/**/*.js"],
    languageOptions: { sourceType: "commonjs" },
    // A method keeps the parameters that its siblings take, as in the Luau twin.
    rules: { "no-unused-vars": ["error", { args: "none" }] },
  },
  { files: ["tests/**/*.js"], languageOptions: { globals: globals.node } },
];
