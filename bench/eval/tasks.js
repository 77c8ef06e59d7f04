// A task is one Markdown file: what is asked, then a section for each file that is `given`, `hidden` or `fixed`.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const OWN_TASKS = join(import.meta.dirname, 'tasks');
const SECTION = /^## (given|hidden|fixed) (\S+)\s+^```\w*\n(.*?\n)```$/gims;
const MANIFEST = `${JSON.stringify({ type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`;

export const isTest = (path) => /^(.+\.test\.js|test_.+\.py)$/.test(basename(path));

export const loadTasks = (folder = OWN_TASKS) =>
  readdirSync(folder)
    .filter((file) => /\.md$/i.test(file))
    .sort()
    .map((file) => loadTask(join(folder, file)));

function loadTask(file) {
  const source = new TextDecoder().decode(readFileSync(file)).replaceAll('\r\n', '\n');
  const files = { given: {}, hidden: {}, fixed: {} };
  for (const [, kind, path, content] of source.matchAll(SECTION)) {
    if (/^\/|(^|\/)\.\.\//.test(path)) throw new Error(`${file}: ${path} lies outside the task's project.`);
    files[kind.toLowerCase()][path] = content;
  }
  const hidden = Object.keys(files.hidden).filter(isTest);
  if (hidden.length === 0)
    throw new Error(`${file} has no section "## hidden NAME.test.js" or "## hidden test_NAME.py".`);
  if (hidden.some((path) => path.endsWith('.js'))) files.given['package.json'] ??= MANIFEST;
  return {
    name: basename(file).slice(0, -'.md'.length),
    text: source.slice(0, source.search(SECTION)).trim(),
    ...files,
  };
}
