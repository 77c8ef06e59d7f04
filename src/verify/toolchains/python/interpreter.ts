import { posix } from 'node:path';
import type { Source } from '../../source.ts';
import { at, readText, stringsOf } from './manifests.ts';
import { versionsOf } from './poetry.ts';
import type { Project } from './project.ts';

/** The minor versions of Python 3 that Belay's own scripts run on, newest first. */
const minors = (): number[] => Array.from({ length: 23 }, (_, index) => 30 - index);

const INSTALLED = [
  '"$PYENV_ROOT"/versions/3.$minor.*/bin/python3',
  '"$HOME"/.pyenv/versions/3.$minor.*/bin/python3',
  '"$HOME"/.local/share/uv/python/cpython-3.$minor.*/bin/python3',
];

/** The files that name the Python on which a project runs, each with what finds its minor version. */
const PINS = {
  '.python-version': /^(?:cpython[-@])?3\.(\d+)/m,
  '.tool-versions': /^python\s+3\.(\d+)/m,
  'mise.toml': /^python\s*=\s*"3\.(\d+)/m,
  Pipfile: /^python_(?:full_)?version\s*=\s*"3\.(\d+)/m,
  'runtime.txt': /^python-3\.(\d+)/m,
  Dockerfile: /^FROM\s+python:3\.(\d+)/im,
};

function allows(clause: string, minor: number): boolean {
  const [, operator, major, second, patch] = /^(\D+)(\d+)(?:\.(\d+))?(?:\.(\d+))?/.exec(clause) ?? [];
  const difference = 3 - Number(major) || minor - Number(second ?? 0);
  if (operator === '<') return difference < 0 || (difference === 0 && Number(patch) > 0);
  if (operator === '<=') return difference <= 0;
  if (operator === '!=') return difference !== 0 || patch !== undefined;
  return operator === '==' || (operator === '~=' && patch) ? difference === 0 || !second : difference >= 0;
}

/**
 * Shell text that sets `$python`, or leaves it empty. It takes the version that the project pins if that is installed,
 * else `python3` if the project allows it, else the newest that the project allows.
 */
export async function findPython(
  source: Source,
  { folder, pyproject }: Project,
): Promise<{ script: string; wanted: string }> {
  const read = (name: string): Promise<string> => readText(source, posix.join(folder, name));
  const declared =
    at(pyproject, 'project', 'requires-python') ??
    at(pyproject, 'tool', 'poetry', 'dependencies', 'python') ??
    /python_requires\s*=\s*["']?([<>=!~][^"'\n]*)/.exec((await read('setup.cfg')) + (await read('setup.py')))?.[1];
  const alternatives = stringsOf(declared).join().split(/\|+/).map(versionsOf);
  const allowed = minors().filter((minor) => alternatives.some((all) => all.every((clause) => allows(clause, minor))));
  const pins = await Promise.all(Object.entries(PINS).map(async ([name, pin]) => pin.exec(await read(name))?.[1]));
  const pinned = pins.find((minor) => allowed.includes(Number(minor)));
  const script = `python=
try() { [ -n "$python" ] || python=$(cd / && "$1" -c "import sys; sys.version_info[1] in [$2] and print(sys.executable)" 2>/dev/null); }
seek() { for minor; do for each in python3.$minor ${INSTALLED.join(' ')}; do try "$each" $minor; done; done; }
${pinned ? `try python3 ${pinned}; seek ${pinned}` : ''}
try python3 ${allowed.join() || 0}; seek ${allowed.join(' ')}`;
  return { script, wanted: stringsOf(declared)[0] ?? '>=3.8' };
}
