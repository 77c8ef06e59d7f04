import { shellOnline } from '../../online.ts';
import { type Ending, quote, SetupError, type Site, shell, timeoutOf } from '../../site.ts';
import type { FetchSite } from '../toolchain.ts';
import { type Environment, ownOf, venvOf } from './environment.ts';
import { usersIndexes } from './indexes.ts';

/** Shell text that installs a list of requirements, from wheels alone or with builds from source. */
type Command = (builds: boolean) => string;

interface Install {
  whole: Command;
  /** Without what is only hinted at, where there is any. */
  declared?: Command;
}

/** Wheels are fetched with the user's credentials. Only after that may a package's code run, and it gets none. */
export async function install(site: FetchSite, environments: readonly Environment[]): Promise<void> {
  const user = usersIndexes(site.verifier.env);
  for (const environment of environments) await createVenv(site, environment);

  const run = (command: Command, builds: boolean): Promise<Ending> =>
    shellOnline(site, command(builds), builds ? user.withoutCredentials : user.withCredentials);
  const unmet: { install: Install; wheels: Ending }[] = [];
  for (const install of environments.flatMap((environment) => installsOf(environment, user.suitsUv))) {
    const wheels = await run(install.whole, false);
    if (wheels.ok) continue;
    unmet.push({
      install,
      wheels: install.declared ? await run(install.declared, false) : wheels,
    });
  }
  for (const { install, wheels } of unmet) {
    let last = wheels.exit.kind === 'exited' ? await run(install.whole, true) : wheels;
    if (!last.ok && install.declared && last.exit.kind === 'exited') {
      site.verifier.onProgress(
        `Going on without the packages that only the project's CI or scripts name:\n${last.output}`,
      );
      last = wheels.ok ? wheels : await run(install.declared, true);
    }
    const output = [...new Set([wheels.output, last.output])].join('\nWith source packages, and so no credentials:\n');
    const fix = 'Mend the requirements or the lock file, or the index settings of pip or uv.';
    demand(site, { ...last, output }, 'Installing Python packages', fix);
  }
  for (const { folder } of environments) {
    const sealed = await shell(site, '.venv/bin/python -I .venv/belay/seal.py', { cwd: folder });
    demand(site, sealed, 'Finishing the virtual environment', 'Try again.');
  }
}

async function createVenv(site: Site, { folder, python }: Environment): Promise<void> {
  const script = `${python.script}\n[ -n "$python" ] || exit 127\n"$python" -E ${quote(`./${ownOf(folder, 'create.py')}`)}`;
  const created = await shell(site, script);
  if (created.exit.kind === 'exited' && created.exit.code === 127) {
    throw new SetupError(`This project needs Python ${python.wanted}. Install it, and put it on PATH.`);
  }
  demand(site, created, 'Making a virtual environment', 'Mend setup.py, or install the venv module of Python.');
}

/** The environment itself comes last: once it has packages, starting its Python may run their code. */
function installsOf({ folder, files }: Environment, suitsUv: boolean): Install[] {
  const own = (name: string): string => quote(`./${ownOf(folder, name)}`);
  const python = quote(`./${venvOf(folder)}/bin/python`);
  const commandFor =
    (target: string): Command =>
    (builds) => {
      const pip = `${python} -I ${own('run_pip.py')} ${builds ? '--prefer-binary' : '--only-binary=:all:'} ${target}`;
      const uv = `uv pip install --quiet --no-cache --python ${python} ${builds ? '' : '--no-build'} ${target}`;
      const either = suitsUv ? `if command -v uv >/dev/null; then ${uv}; else ${pip}; fi` : pip;
      return `[ ! -s ${own('requirements.txt')} ] || ${either}`;
    };
  const list = (name: string): Command => commandFor(`-r ${own(name)} -c ${own('constraints.txt')}`);
  return [
    ...(files.get(ownOf(folder, 'build.txt'))
      ? [{ whole: commandFor(`--target ${own('build')} -r ${own('build.txt')}`) }]
      : []),
    {
      whole: list('requirements.txt'),
      ...(files.has(ownOf(folder, 'declared.txt')) && { declared: list('declared.txt') }),
    },
  ];
}

function demand({ verifier }: Site, { ok, exit, output }: Ending, what: string, fix: string): void {
  if (exit.kind === 'timed-out') {
    throw new SetupError(`${what} took over ${timeoutOf(verifier)} s. Raise \`verify.timeout\` in the config.`);
  }
  if (!ok) throw new SetupError(`${what} failed:\n${output}\n${fix}`);
}
