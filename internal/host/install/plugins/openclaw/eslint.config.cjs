// .ci/lint-integrations supplies these packages.
const js = require("@eslint/js");
const parser = require("@typescript-eslint/parser");

module.exports = [
	{
		files: ["*.ts"],
		languageOptions: { parser },
		rules: { ...js.configs.recommended.rules, "no-undef": "off", eqeqeq: "error" }, // tsc knows the names
	},
];
