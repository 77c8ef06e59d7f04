// Files that a fresh checkout lacks: those that git ignores, and those that a set-up step makes.
import { posix } from 'node:path';
import { asShell } from '../ci/ci.ts';
import type { Advice } from '../receipt.ts';
import type { Adviser, Facts, Failure } from './adviser.ts';

const SAYS_MISSING =
  /ENOENT|no such file|not ?found|cannot (find|open|load|resolve|read)|can't (find|open|resolve)|could(n't| not) (find|open|load|read|resolve)|(does not|doesn't) exist|no module named|failed to (load|open|read|resolve)|unable to (find|open|read|load)|missing|no matching files/i;
const INSTALLED = /(^|\/)(node_modules|\.venv|venv|site-packages|__pycache__|\.git|\.belay-deps)\//;
/** A copy of what was built from older source would be tested in place of the change. */
const BUILT = /(^|\/)(dist|build|out|target|\.next|generated|__generated__)\//;
/** A module is named without its file's ending. */
const ENDINGS = ['', '.js', '.ts', '.json', '.py', '.rb'];
const TEMPLATES = ['.example', '.sample', '.template', '.dist'];
const MAX_LINES = 40;
const MAX_LINE = 1000;

/** What is said when a step has not run, what is then missing, and the step. */
const STEPS: [said: RegExp, missing: string, command: string][] = [
  [/Missing staticfiles manifest entry/, "Django's collected static files", 'python manage.py collectstatic --noinput'],
  [/@prisma\/client did not initialize|module '\.prisma\/client/, "Prisma's generated client", 'npx prisma generate'],
  [/\.svelte-kit\/tsconfig\.json/, "SvelteKit's generated files", 'npx svelte-kit sync'],
  [/\.nuxt\/tsconfig[\w.]*\.json/, "Nuxt's generated files", 'npx nuxi prepare'],
  [/is not present in the asset pipeline/, "Rails's compiled assets", 'bundle exec rails assets:precompile'],
  [/Migrations are pending/, "Rails's test database", 'bundle exec rails db:test:prepare'],
];
const MAKES_FILES = /^((npm|pnpm|yarn|bun)( run)? (build|generate|codegen)\S*|go generate.*|make (build|generate\S*))$/;

const step = (text: string, folder: string, command: string): Advice => ({
  kind: 'setup',
  text,
  verify: { setup: [folder === '.' ? command : `cd ${asShell([folder])} && ${command}`] },
});

export const missingSteps: Adviser = ({ text, package: folder }) =>
  STEPS.filter(([said]) => said.test(text)).map(([, missing, command]) =>
    step(`A fresh checkout lacks ${missing}, which \`${command}\` makes.`, folder, command),
  );

export const missingFiles: Adviser = (failure, facts) =>
  pathsSaidMissing(failure, facts).flatMap((places): Advice | [] => {
    if (places.some(facts.isTracked)) return [];
    const ignored = places.find(facts.isIgnored);
    if (ignored && BUILT.test(ignored)) return builtFile(ignored, failure.package, facts);
    if (ignored) {
      const text = `A failure names ${ignored}, which git ignores, so a fresh checkout lacks it. If you have it copied in, a task's model can read it.`;
      return { kind: 'copy', text, verify: { copy: [ignored] } };
    }
    for (const path of places) {
      const template = TEMPLATES.map((ending) => path + ending).find(facts.isTracked);
      if (!template) continue;
      return step(`A fresh checkout lacks ${path}, and has ${template}.`, '.', asShell(['cp', template, path]));
    }
    return [];
  });

function builtFile(path: string, folder: string, { ci, isTracked }: Facts): Advice {
  const text = `A failure names ${path}, which is built, so a fresh checkout lacks it.`;
  const stated = ci.flatMap(({ commands }) => commands).find(({ words }) => MAKES_FILES.test(words.join(' ')));
  if (stated) return step(text, stated.folder, asShell(stated.words));
  if (isTracked(posix.join(folder, 'package.json'))) return step(text, folder, 'npm run build');
  return { kind: 'setup', text: `${text} Put the command that builds it in \`verify.setup\`.` };
}

/** For each name on a line that says that something is missing, the paths in the project that it may stand for. */
function pathsSaidMissing({ text, package: folder, file }: Failure, { isTracked }: Facts): string[][] {
  const lines = text.split('\n').filter((line) => line.length <= MAX_LINE && SAYS_MISSING.test(line));
  const names = lines.slice(0, MAX_LINES).flatMap((line) => {
    const quoted = [...line.matchAll(/'([^']+)'|"([^"]+)"/g)].map(([, single, double]) => single ?? double ?? '');
    const modules = /No module named/.test(line) ? quoted.map((name) => name.replaceAll('.', '/')) : [];
    const bare = (line.match(/[\p{L}\p{N}_@./-]+/gu) ?? []).map((word) => word.replace(/\.$/, ''));
    return [...quoted, ...modules, ...bare.filter((word) => /[./]/.test(word))];
  });
  // A relative name starts at the file that asked for it, which a stack trace shows.
  const askers = [...new Set(text.match(/[\p{L}\p{N}_@./-]+/gu))].filter(isTracked).slice(0, MAX_LINES);
  const folders = [
    ...new Set(['.', folder, ...[file ?? '.', ...askers].map(posix.dirname), posix.join(folder, 'src')]),
  ];
  return [...new Set(names)]
    .filter((name) => !name.startsWith('/') && !/\p{Cc}/u.test(name))
    .map((name) => folders.flatMap((from) => ENDINGS.map((ending) => posix.join(from, name + ending))))
    .map((places) => places.filter((path) => !path.startsWith('../') && !INSTALLED.test(path)));
}
