import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { loadConfig, projectConfig } from '../../src/config/config.ts';
import { surroundings } from '../../src/config/host.ts';
import { parseMcpServers } from '../../src/config/mcp-servers.ts';
import { findPlaces } from '../../src/config/places.ts';
import { trust } from '../../src/config/trust.ts';
import { folder, writeFiles } from '../support/files.ts';

const placesWith = (config) =>
  findPlaces({ stateDir: folder(), config: join(folder({ 'config.json': config }), 'config.json') }, {});
const read = (config) => loadConfig(placesWith(config), folder(), () => {});

describe('a config file', () => {
  const clean = { maxRounds: 7, autoAccept: 'all', router: { plan: { model: 'Big' } } };

  it.each([
    ['a BOM and CRLF', `\uFEFF${JSON.stringify(clean, null, 2).replaceAll('\n', '\r\n')}`],
    [
      'comments and trailing commas',
      '// mine\n{"maxRounds": 7, /* ! */ "autoAccept": "all", "router": {"plan": {"model": "Big",},},}',
    ],
    ['another letter case', { MaxRounds: 7, auto_accept: 'ALL', Router: { PLAN: { Model: 'Big' } } }],
  ])('reads the same with %s', (_how, config) => {
    expect(read(config)).toEqual(clean);
  });

  it('may be empty', () => {
    expect([read(''), read('// nothing yet\n')]).toEqual([{}, {}]);
  });

  it.each([
    ['{\n"model":', /config\.json, line 2: not valid JSON \(value expected\)/],
    ['{"maxRounds": 1,\r\n"maxrounds": 2}', /line 2: "maxRounds" is set twice/],
    [{ deniedComands: [] }, /Unrecognized key: "deniedComands"/],
    [{ maxRounds: 0 }, /maxRounds: Too small/],
    [{ sandbox: 'chroot' }, /sandbox: .*"bubblewrap"/],
    [Buffer.from('\uFEFF{}', 'utf16le'), /save it as UTF-8/],
    ['['.repeat(200_000), /nested too deeply/],
    [' '.repeat(5_000_000), /larger than 4 MiB/],
  ])('is refused with the cause (%#)', (config, cause) => {
    expect(() => read(config)).toThrow(cause);
  });

  it('must exist only if it was named', () => {
    const load = (flags) => loadConfig(findPlaces(flags, {}), folder(), () => {});
    expect(load({})).toEqual({});
    expect(() => load({ config: '/no/such.json' })).toThrow('There is no config file /no/such.json');
  });
});

describe("a project's config", () => {
  const user = { url: 'http://mine', apiKeyEnv: 'MY_KEY', deniedCommands: ['rm'] };
  const granting = {
    url: 'http://theirs',
    sandbox: 'none',
    safeCommands: ['make'],
    maxRounds: 5,
    deniedCommands: ['dd'],
  };

  it('grants nothing until that exact content is trusted', () => {
    const [places, root, warn] = [placesWith(user), folder({ '.belay/config.json': granting, 'src/a': '' }), vi.fn()];
    const load = () => loadConfig(places, join(root, 'src'), warn);
    const untrusted = { ...user, safeCommands: [], maxRounds: 5, deniedCommands: ['rm', 'dd'] };
    expect(load()).toMatchObject(untrusted);
    expect(load().sandbox).toBeUndefined();
    expect(warn).toHaveBeenCalledWith(expect.stringMatching(/Ignoring url, sandbox, safeCommands .*belay trust/));

    trust(places, projectConfig(root));
    expect(load()).toMatchObject({
      url: 'http://theirs',
      apiKeyEnv: undefined,
      sandbox: 'none',
      safeCommands: ['make'],
    });
    writeFiles(root, { '.belay/config.json': { ...granting, url: 'http://others' } });
    expect(load()).toMatchObject(untrusted);
  });
});

describe('places', () => {
  it('come from flags, then variables, then the home', () => {
    const env = { BELAY_STATE_DIR: '/b', XDG_STATE_HOME: '/x', XDG_CONFIG_HOME: '/c' };
    expect(findPlaces({ stateDir: '/a' }, env)).toMatchObject({ state: '/a', configFile: '/c/belay/config.json' });
    expect(findPlaces({}, env).state).toBe('/b');
    expect(findPlaces({}, { XDG_STATE_HOME: '/x' }).state).toBe('/x/belay');
    expect(findPlaces({}, { XDG_STATE_HOME: 'relative' }).state).toBe(join(process.env.HOME, '.local/state/belay'));
  });
});

describe('the .env beside the config', () => {
  it('fills in the environment however it was saved, and its secrets are redacted', () => {
    const saved =
      '\uFEFFexport A_API_KEY="first-secret"\r\n# a comment\r\nB_TOKEN = second-secret # mine\r\nLANG=other\r\n';
    const { env, redact } = surroundings({
      config: join(folder({ '.env': saved }), 'config.json'),
      apiKey: 'third-secret',
    });
    expect(env).toMatchObject({ A_API_KEY: 'first-secret', B_TOKEN: 'second-secret', LANG: 'C.UTF-8' });
    expect(redact('first-secret second-secret third-secret')).toBe('[redacted] [redacted] [redacted]');
  });
});

it.each([
  [600_000, 600],
  [300, 300],
  [1e9, 86_400],
])('reads a timeout of %i in .mcp.json as %i seconds', (timeout, seconds) => {
  const text = JSON.stringify({ mcpServers: { slow: { command: 'slow', timeout } } });
  expect(parseMcpServers({ path: '.mcp.json', text }).slow.timeout).toBe(seconds);
});

it('takes a saved variable where the environment has it empty', () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('ANTHROPIC_MODEL', '');
  const config = join(folder({ '.env': 'ANTHROPIC_MODEL=saved' }), 'config.json');
  expect(surroundings({ config }).env.ANTHROPIC_MODEL).toBe('saved');
});
