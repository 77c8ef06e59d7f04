import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from '@earendil-works/pi-tui';
import { items, usersGit } from '../../../git/git.ts';
import { inert } from '../../../stdio/screen.ts';
import { typedPath } from '../../../tools/images.ts';
import { split } from '../commands/command.ts';
import { usableSkills } from '../commands/skills.ts';
import { COMMANDS, commandNamed, namesOf, ownCommands } from '../commands/table.ts';
import type { Controller } from '../controller.ts';

const MOST_ITEMS = 50;
const FRESH_MS = 5000;

/** The word that ends at the cursor. An escaped space is part of it. */
const wordBefore = (text: string): string => /(?:\\.|\S)*$/.exec(text.slice(-1000))?.[0] ?? '';

const pathItem = (mark: string, path: string): AutocompleteItem => ({
  value: mark + inert(path).replace(/\s/g, '\\$&'),
  label: inert(path),
});

/** Completes commands, their arguments, `@paths` from anywhere in the project, and on Tab any path. */
export function completion(controller: Controller): AutocompleteProvider {
  let listing: { at: number; paths: Promise<string[]> } | undefined;

  function projectFiles(): Promise<string[]> {
    if (!listing || Date.now() - listing.at > FRESH_MS) {
      const listed = usersGit(
        ['ls-files', '-z', '--cached', '--others', '--exclude-standard'],
        controller.session.folder,
      );
      listing = { at: Date.now(), paths: listed.then(items, () => []) };
    }
    return listing.paths;
  }

  async function commands(start: string): Promise<AutocompleteItem[]> {
    const own = COMMANDS.flatMap((command) => namesOf(command).map((name) => ({ name, description: command.summary })));
    const files = (await ownCommands(controller)).map(({ name, argumentHint, description }) => ({
      name,
      description: [argumentHint, description].filter(Boolean).join('  '),
    }));
    const isExact = ({ name }: { name: string }): number => Number(name.toLowerCase() === start.toLowerCase());
    return [...own, ...files, ...(await usableSkills(controller))]
      .filter(({ name }) => `:${name}`.toLowerCase().includes(`:${start.toLowerCase()}`))
      .sort((a, b) => isExact(b) - isExact(a))
      .map(({ name, description }) => ({
        value: `/${inert(name)}`,
        label: `/${inert(name)}`,
        description: inert(description),
      }));
  }

  async function paths(word: string): Promise<AutocompleteItem[]> {
    const [, mark = '', folder = '', start = ''] = /^(@?)(.*\/)?(.*)$/s.exec(word.replace(/\\(.)/g, '$1')) ?? [];
    const near = entriesOf(typedPath(folder, controller.session.folder))
      .filter((name) => name.toLowerCase().startsWith(start.toLowerCase()) && (start || !name.startsWith('.')))
      .map((name) => folder + name);
    // A whole path needs no list, which would only catch the Enter that follows it.
    if (near.includes(folder + start)) return [];
    const far = mark && start ? fuzzyFilter(await projectFiles(), folder + start, (path) => path) : [];
    // A file with that name comes before the other files of a folder with that name.
    const named = far.filter((path) => basename(path).toLowerCase().includes(start.toLowerCase()));
    return [...new Set([...near, ...named.slice(0, MOST_ITEMS), ...far.slice(0, MOST_ITEMS)])].map((path) =>
      pathItem(mark, path),
    );
  }

  async function itemsFor(before: string, word: string, isForced: boolean): Promise<AutocompleteItem[]> {
    if (/^\/[\w:.-]*$/.test(before)) return commands(word.slice(1));
    const [name, argument] = split(before);
    const options = name.startsWith('/') && argument === word ? commandNamed(name.slice(1))?.options : undefined;
    if (options && isForced) {
      const all = typeof options === 'function' ? await options(controller) : options;
      return all
        .filter((option) => option.startsWith(word))
        .map((option) => ({ value: inert(option), label: inert(option) }));
    }
    return isForced || word.startsWith('@') ? paths(word) : [];
  }

  return {
    async getSuggestions(lines, row, column, { force = false }) {
      const before = [...lines.slice(0, row), lines[row]?.slice(0, column)].join('\n');
      const prefix = wordBefore(before);
      const found = await itemsFor(before, prefix, force).catch(() => []);
      return found.length > 0 ? { items: found.slice(0, MOST_ITEMS), prefix } : null;
    },
    applyCompletion(lines, cursorLine, column, { value }) {
      const line = lines[cursorLine] ?? '';
      const start = column - wordBefore(line.slice(0, column)).length;
      const head = line.slice(0, start) + value + (value.endsWith('/') ? '' : ' ');
      return { lines: lines.with(cursorLine, head + line.slice(column)), cursorLine, cursorCol: head.length };
    },
  };
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
  } catch {
    return [];
  }
}
