// These files are made from the code. `npm run docs` writes them anew.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { configSchema } from '../../src/config/config.ts';
import { GLOBAL_FLAGS, MODEL_FLAGS, RUN_FLAGS } from '../../src/program/flags.ts';
import { program } from '../../src/program/program.ts';

const read = (path) => readFileSync(path, 'utf8');
const table = (heads, rows) =>
  [heads, heads.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

const flagTable = (flags) =>
  table(
    ['Flag', 'Meaning'],
    flags.map(({ flags, description, argChoices, defaultValue }) => [
      `\`${flags}\``,
      description +
        (argChoices ? `: ${argChoices.map((choice) => `\`${choice}\``).join(', ')}` : '') +
        (defaultValue === undefined ? '' : ` (default: ${defaultValue})`),
    ]),
  );

const SHARED = { 'run flags': RUN_FLAGS, 'model flags': MODEL_FLAGS };

function section(command, prefix) {
  const name = `${prefix} ${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((part) => section(part, name));
  const [group, shared = []] =
    Object.entries(SHARED).find(([, flags]) => flags.every((flag) => command.options.includes(flag))) ?? [];
  const own = command.options.filter((flag) => !shared.includes(flag));
  const summary = [
    `${command.description().replace(/^./, (first) => first.toUpperCase())}.`,
    command.alias() && `Also called \`${command.alias()}\`.`,
    group && `Takes the [${group}](#${group.replace(' ', '-')}).`,
  ];
  const usage = `${name}${command.usage().replace('[options]', '')}`;
  return [`### \`${usage}\``, summary.filter(Boolean).join(' '), ...(own.length > 0 ? [flagTable(own)] : [])];
}

it('lists every command and flag', async () => {
  const parts = [
    '# Every command and flag',
    'Made from the code by `npm run docs`. [Commands](commands.md) explains tasks, output and exit codes.',
    ...['## Shared flags', '### Every command', flagTable(GLOBAL_FLAGS), '### Model flags', flagTable(MODEL_FLAGS)],
    ...['### Run flags', 'The model flags, and:', flagTable(RUN_FLAGS.filter((flag) => !MODEL_FLAGS.includes(flag)))],
    '## Commands',
    ...program().commands.flatMap((command) => section(command, 'belay')),
  ];
  await expect(`${parts.join('\n\n')}\n`).toMatchFileSnapshot('../../docs/flags.md');
});

it("ships the config's JSON Schema", async () => {
  const schema = {
    title: "Belay's config",
    allowTrailingCommas: true,
    ...z.toJSONSchema(configSchema.unwrap(), { io: 'input' }),
  };
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../config.schema.json');
});

it("describes the config's keys, and no others", () => {
  const firstCells = read('docs/config.md')
    .split("## A project's config")[0]
    .match(/^\| `[^|]+/gm)
    .join('');
  const described = [...firstCells.matchAll(/`(.+?)`/g)].map(([, key]) => key);
  expect(described.sort()).toEqual(Object.keys(configSchema.unwrap().shape).sort());
});

it('names the licence of every dependency', async () => {
  const { packages } = JSON.parse(read('package-lock.json'));
  const byLicence = {};
  for (const [path, { dev, license = 'Not stated' }] of Object.entries(packages)) {
    if (path && !dev) byLicence[license] = new Set(byLicence[license]).add(path.split('node_modules/').at(-1));
  }
  const rows = Object.keys(byLicence)
    .sort()
    .map((licence) => [licence, [...byLicence[licence]].sort().join(', ')]);
  const parts = [
    '# Third-party notices',
    "Belay's repository holds no copy of these packages. npm installs them with it, each with its licence in its own folder.\n" +
      'A packed tarball, and an install by `install.sh`, hold the parts of them that Belay runs, with the text of each\n' +
      'licence in `dist/LICENSES.txt`. `npm run docs` makes this list from the lock file.',
    table(['Licence', 'Packages'], rows),
  ];
  await expect(`${parts.join('\n\n')}\n`).toMatchFileSnapshot('../../THIRD_PARTY_NOTICES.md');
});
