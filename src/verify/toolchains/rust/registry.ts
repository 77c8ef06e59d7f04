// A fetch holds the user's tokens, so it takes from the project only settings that can neither move them nor run code.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../../config/text-file.ts';
import { SetupError } from '../../site.ts';
import type { Needs } from '../toolchain.ts';
import { parseToml, pick, type Table, tableOf } from './manifest.ts';

const USERS_SETTING = /^CARGO_(HTTP_\w+|NET_RETRY|REGISTRIES_\w+_(INDEX|TOKEN|PROTOCOL))$/;

/** Where a Cargo config says that crates come from. */
export function sourcesIn(config: Table): Table {
  const registries = Object.entries(tableOf(config.registries)).map(([name, each]) => [name, pick(each, ['index'])]);
  return { ...pick(config, ['source']), registries: Object.fromEntries(registries) };
}

/** The user's settings for a fetch, and as `sources` the part without secrets, by which checks find the downloads. */
export async function usersSettings(host: NodeJS.ProcessEnv): Promise<Needs & { sources: Table }> {
  const home = host.CARGO_HOME || join(host.HOME ?? '/', '.cargo');
  const [config, credentials] = [await read(home, 'config'), await read(home, 'credentials')];
  const all = [...variablesOf(config, 'CARGO'), ...variablesOf(credentials, 'CARGO'), ...Object.entries(host)];
  const env = Object.fromEntries(
    all.flatMap(([name, value]) => (value && USERS_SETTING.test(name) ? [[name, value]] : [])),
  );

  const registries = tableOf(sourcesIn(config).registries);
  for (const name of Object.keys(env)) {
    const registry = /^CARGO_REGISTRIES_(\w+)_INDEX$/.exec(name)?.[1]?.toLowerCase() ?? '';
    if (registry && host[name]) {
      for (const spelling of [registry, registry.replaceAll('_', '-')]) registries[spelling] = { index: env[name] };
    }
    // Otherwise the project could say where the token goes.
    if (name.endsWith('_TOKEN') && !env[name.replace(/TOKEN$/, 'INDEX')]) delete env[name];
  }
  const certificates = [env.CARGO_HTTP_CAINFO ?? [], env.CARGO_HTTP_PROXY_CAINFO ?? []].flat();
  return {
    env: { ...env, CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS: 'cargo:token' },
    mounts: certificates.map((path) => ({ path, writable: false })),
    sources: { ...pick(config, ['source']), registries },
  };
}

async function read(home: string, name: string): Promise<Table> {
  const path = existsSync(join(home, name)) ? join(home, name) : join(home, `${name}.toml`);
  const table = await parseToml(readText(path) ?? '');
  if (!table) throw new SetupError(`${path} is not valid TOML. Run \`cargo fetch\` to see why, and mend it.`);
  return table;
}

/** Settings under the names that Cargo gives them in the environment. */
function variablesOf(value: unknown, name: string): [string, string][] {
  if (typeof value !== 'object') return [[name, String(value)]];
  return Object.entries(tableOf(value)).flatMap(([key, inner]) =>
    variablesOf(inner, `${name}_${key.toUpperCase().replaceAll('-', '_')}`),
  );
}
