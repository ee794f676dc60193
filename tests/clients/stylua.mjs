// stylua.mjs [--write] FILE...: runs StyLua, whose npm package is a library without a command.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { Config, formatCode, IndentType, OutputVerification } from "@johnnymorganz/stylua";

const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
for (const file of positionals) {
  const config = Object.assign(Config.new(), { column_width: 120, indent_type: IndentType.Spaces, indent_width: 2 });
  const code = readFileSync(file, "utf8");
  const formatted = formatCode(code, config, undefined, OutputVerification.None);
  if (formatted === code) continue;
  if (values.write) {
    writeFileSync(file, formatted);
  } else {
    console.error(`${file} is not formatted: run tests/clients/lint --write`);
    process.exitCode = 1;
  }
}
