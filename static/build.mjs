import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/main.tsx", "src/styles/main.css", "src/styles/formulas.css"],
  entryNames: "[name]-[hash]",
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  minify: true,
  metafile: true,
  target: ["es2022", "safari16"],
  // Every browser takes KaTeX's woff2 fonts, so its older formats are left out.
  loader: { ".woff2": "file", ".woff": "empty", ".ttf": "empty" },
  logLevel: "warning",
});
const built = (entry) => basename(Object.entries(metafile.outputs).find(([, file]) => file.entryPoint === entry)[0]);
const page = readFileSync("index.html", "utf8")
  .replace("{script}", built("src/main.tsx"))
  .replace("{style}", built("src/styles/main.css"))
  .replace("<html ", `<html data-formulas="${built("src/styles/formulas.css")}" `);
writeFileSync("dist/index.html", page);
cpSync("icon.svg", "dist/icon.svg");
cpSync("thumbnails", "dist/thumbnails", { recursive: true });

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const bundled = [...Object.keys(dependencies), "d3-array"].filter((name) => name !== "esbuild");
const license = (name) => readFileSync(`node_modules/${name}/${name === "gifenc" ? "LICENSE.md" : "LICENSE"}`, "utf8");
writeFileSync("dist/licenses.txt", bundled.map((name) => `${name}\n\n${license(name)}`).join("\n\n"));
