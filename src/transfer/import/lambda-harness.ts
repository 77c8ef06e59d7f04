// lambda-harness's config.toml.
import { parse, type TomlError } from 'smol-toml';
import { fold } from '../../config/jsonc.ts';
import { UsageError } from '../../core/errors.ts';
import { type Conversion, defaultBackend, Fields, type Group, given } from './conversion.ts';

const BUILT_IN = new Map([
  ['local', 'cursor-agent'],
  ['claude-code', 'claude'],
]);

const STAGES = { explorer: ['plan'], implementer: ['implement', 'repair'], haskell_reviewer: ['review'] };

const COMMAND_KEYS = [
  ...['command', 'inputFormat', 'responseFields', 'model', 'modelArgs', 'effortArgs', 'timeout'],
  ...['probe', 'probeRejectPatterns', 'modelsCommand', 'modelsFormat'],
];

export function lambdaHarnessConfig(text: string, path: string): Conversion {
  const fields = new Fields(parseToml(text, path));
  const left: string[] = [];
  fields.take('version');
  const backends = new Fields(fields.take('backends')).rest();
  /** A backend of the user's own replaces a built-in one of that name. */
  function nameOf(backend: unknown): unknown {
    const name = String(backend).toLowerCase();
    if (name === 'auto') return undefined;
    return backends.some(([own]) => fold(own) === fold(name)) ? backend : (BUILT_IN.get(name) ?? backend);
  }

  const presets = backends.map(([name, table]) => ({ backends: { [name]: preset(name, new Fields(table), left) } }));
  const usual = nameOf(fields.take('default_backend'));
  const roles = new Fields(fields.take('roles'));
  const routes = Object.entries(STAGES).flatMap(([role, stages]) => {
    const table = new Fields(roles.take(role));
    const route = given({ backend: nameOf(table.take('backend')), model: table.take('model') });
    left.push(...table.left(`roles.${role}.`));
    const isRouted = Object.keys(route).length > 0;
    return isRouted ? stages.map((stage) => ({ router: { [stage]: given({ backend: usual, ...route }) } })) : [];
  });
  left.push(
    ...roles.left('roles.', "Belay's router has no stage for that role"),
    ...new Fields(fields.take('validation')).left(
      'validation.',
      "Belay finds a project's checks, or takes them from its verify.commands",
    ),
    ...fields.left(),
  );
  return { settings: [...presets, ...(usual ? [defaultBackend(usual)] : []), ...routes], variables: [], left };
}

function preset(name: string, fields: Fields, left: string[]): Group {
  const values = given(Object.fromEntries(COMMAND_KEYS.map((key) => [key, fields.take(key)])));
  if (fields.take('unset_env'))
    left.push(`backends.${name}.unset_env: a command gets none of your keys unless apiKeyEnv names one`);
  left.push(...fields.left(`backends.${name}.`));
  left.push(
    `backends.${name}: its access to the network and your home; it runs confined, so set allowedHosts and readPaths`,
  );
  return values;
}

function parseToml(text: string, path: string): Group {
  try {
    return parse(text);
  } catch (error) {
    // The rest of the message quotes the file, which may hold a key.
    const { line, message } = error as TomlError;
    throw new UsageError(`${path}, line ${line}: ${message.split('\n', 1)[0]}.`);
  }
}
