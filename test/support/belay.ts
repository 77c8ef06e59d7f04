// Runs the real command as a user would, in a home of its own, against a scripted model on loopback.
import { spawn } from 'node:child_process';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { scriptFrom } from '../../src/models/scripted.ts';
import { serveScript } from '../../src/models/scripted-server.ts';
import { folder, writeFiles } from './files.ts';
import { hasBubblewrap } from './programs.ts';

export const LAUNCHER = resolve('bin/belay.js');

/** Most tests are about something else than the proof or a chat's receipts, which cost time, or than having tests at all. */
const WITHOUT_PROOF = { proof: false, require: 'none', turns: false };

/** The `verify` settings that give a test Belay's own defaults back. */
export const WITH_PROOF = { proof: undefined, require: undefined, turns: undefined };

/** A user with an empty home and this config. */
export function user(config = {}, variables = {}) {
  const home = folder();
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: folder(), LANG: 'C.UTF-8', ...variables };
  function configure(more) {
    const own = { sandbox: hasBubblewrap ? 'bubblewrap' : 'none', ...config, ...more };
    writeFiles(home, { '.config/belay/config.json': { ...own, verify: { ...WITHOUT_PROOF, ...own.verify } } });
  }
  configure();

  function start(args, { cwd = home, input = '', env: more = {} } = {}) {
    const child = spawn(process.execPath, [LAUNCHER, ...args], { cwd, env: { ...env, ...more } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin.on('error', () => {}).end(input);
    const ended = new Promise((done) => child.on('close', (code, signal) => done({ code: code ?? signal, ...output })));
    return { child, ended };
  }
  const belay = (args, options) => start(args, options).ended;

  /** Runs with `--json`, and gives what it printed together with the exit `code`. */
  async function json(args, options) {
    const { code, stdout, stderr } = await belay([...args, '--json'], options);
    if (!stdout) throw new Error(`belay ${args.join(' ')} printed nothing and ended with ${code}: ${stderr}`);
    return Object.assign(JSON.parse(stdout), { code });
  }
  const journal = async (id) => jsonLines((await belay(['status', id, '--events'])).stdout);
  return { home, env, state: join(home, '.local/state/belay'), configure, start, belay, json, journal };
}

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Serves a script, or the replies of one, until the test ends. `flags` point Belay at it. */
export async function model(script) {
  const server = await serveScript(typeof script === 'function' ? script : scriptFrom(script));
  onTestFinished(() => server.close());
  return { ...server, flags: ['--openai-compat', '--url', server.url, '--model', 'scripted'] };
}

/** A reply that calls one tool. */
export const calling = (name, args = {}) => ({ calls: [{ name, arguments: args }] });
