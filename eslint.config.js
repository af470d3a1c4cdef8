import js from "@eslint/js";
import globals from "globals";

// The forms that riskexact/presentation/page/html_file.py cannot inline, and the ways for text to become markup.
const forbidden = [
  "ExportDefaultDeclaration",
  "ExportAllDeclaration",
  "ExportSpecifier",
  "ExportNamedDeclaration > VariableDeclaration > VariableDeclarator[id.type!=Identifier]",
  "ImportDefaultSpecifier",
  "ImportNamespaceSpecifier",
  "ImportExpression",
  "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
];

export default [
  js.configs.recommended,
  {
    files: ["riskexact/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-restricted-syntax": ["error", ...forbidden],
      "prefer-const": "error",
    },
  },
];
