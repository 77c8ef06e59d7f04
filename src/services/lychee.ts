// Checks the links in documents with lychee. The documents are untrusted, so they choose neither its settings nor its reach.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { stringify } from 'smol-toml';
import { UserError } from '../core/errors.ts';
import { ruleFrom } from '../sandbox/allowlist.ts';
import { locate, preferences } from '../sandbox/environment.ts';
import { createProxy } from '../sandbox/proxy.ts';

const LIMIT_MINUTES = 10;

export interface Link {
  file: string;
  /** A local one is given from the root. */
  url: string;
  /** `unsure` needs a person's look. */
  state: 'broken' | 'unsure' | 'skipped';
  reason: string;
}

export interface LinkReport {
  files: string[];
  working: number;
  /** All the others. */
  links: Link[];
  /** Why nothing was checked. */
  problem?: string;
}

interface Check {
  /** A real path, with no symbolic link that leads out of it. */
  root: string;
  files: string[];
  /** Lychee runs here, where it finds no file of the project's. */
  scratch: string;
  privateHosts: string[];
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

interface LinkResult {
  url: string;
  status: { text: string; code?: number };
}

/** Each map is by input file. Newer versions keep timeouts apart from errors. */
type Output = { successful: number } & Partial<
  Record<'error_map' | 'timeout_map' | 'excluded_map', Record<string, LinkResult[]>>
>;

export async function checkLinks(check: Check): Promise<LinkReport> {
  const { root, files, privateHosts } = check;
  // Lychee judges only an address as it is written. The proxy also judges where a name or a redirect leads.
  const refused = new Set<string>();
  const rules = privateHosts.flatMap((entry) => ruleFrom(entry) ?? []);
  const proxy = createProxy(rules, (_, origin) => refused.add(origin), { anyPublicHost: true });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const output = await lychee(check, `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`).finally(() =>
    proxy.close().closeAllConnections(),
  );

  const inside = `${pathToFileURL(root).href}/`;
  const listed = (
    map: Output['error_map'] = {},
    judge: (outcome: LinkResult) => Pick<Link, 'state' | 'reason'>,
  ): Link[] =>
    Object.entries(map).flatMap(([file, outcomes]) =>
      outcomes.map((outcome) => ({ file: relative(root, file), url: shown(outcome.url, inside), ...judge(outcome) })),
    );
  const links = [
    ...[output.error_map, output.timeout_map].flatMap((map) => listed(map, (outcome) => failure(outcome, refused))),
    ...listed(output.excluded_map, ({ url }) => ({ state: 'skipped', reason: whySkipped(url) })),
  ];
  const order = ({ file, url }: Link): string => `${file} ${url}`;
  return { files, working: output.successful, links: links.sort((a, b) => order(a).localeCompare(order(b))) };
}

async function lychee({ root, files, scratch, env, signal }: Check, proxy: string): Promise<Output> {
  const program = locate('lychee', env);
  if (!program) throw new UserError('lychee is not installed. Get it from conda-forge, Homebrew or cargo.');
  const [config, inputs, output] = [join(scratch, 'lychee.toml'), join(scratch, 'inputs'), join(scratch, 'output')];
  const settings = {
    root_dir: root,
    // An include outranks an exclude, which leaves of all files those under the root.
    exclude: ['^file:', '^[^/]*//[^/]*@'],
    include: [`^${pathToFileURL(root).href.replace(/[.+*?()|[\]{}^$\\]/g, '\\$&')}(/|#|$)`],
    max_retries: 1,
    max_concurrency: 16,
  };
  writeFileSync(config, stringify(settings));
  // It takes each line as a glob.
  const globs = files.map((file) =>
    join(root, file)
      .replace(/[[\]*?]/g, '[$&]')
      .replaceAll('\n', '?'),
  );
  writeFileSync(inputs, globs.join('\n'));

  const args = ['--config', config, '--files-from', inputs, '--output', output, '--format', 'json', '--no-progress'];
  await promisify(execFile)(program, [...args, '--verbose', '--include-fragments', '--hidden', '--no-ignore'], {
    cwd: scratch,
    env: { ...preferences(env, 'none'), http_proxy: proxy, https_proxy: proxy },
    timeout: LIMIT_MINUTES * 60_000,
    maxBuffer: Number.POSITIVE_INFINITY,
    signal,
  }).catch((error: { code?: number; killed?: boolean; stderr?: string }) => {
    signal.throwIfAborted();
    // 2 stands for links that failed, but also for a flag that it does not know.
    if (error.code === 2 && existsSync(output)) return;
    const cause = error.killed ? `it took more than ${LIMIT_MINUTES} minutes.` : error.stderr?.trim().slice(-500);
    throw new UserError(`lychee failed: ${cause}`);
  });
  return JSON.parse(readFileSync(output, 'utf8'));
}

/** Holds no password, and no path of this machine. */
function shown(url: string, inside: string): string {
  if (url.startsWith(inside)) return url.slice(inside.length);
  return url.startsWith('file:') ? `…/${url.split('/').at(-1)}` : url.replace(/\/\/[^/]*@/, '//…@');
}

function whySkipped(url: string): string {
  if (url.startsWith('file:')) return 'It leads out of the project.';
  return /\/\/[^/]*@/.test(url) ? 'It holds a login.' : 'Lychee does not check mail addresses or example domains.';
}

/** Only a page or an anchor that is surely gone is broken. */
function failure({ url, status }: LinkResult, refused: ReadonlySet<string>): Pick<Link, 'state' | 'reason'> {
  const { text, code } = status;
  const isLocal = url.startsWith('file:');
  const unsure = (reason: string): Pick<Link, 'state' | 'reason'> => ({ state: 'unsure', reason });
  if (refused.has(URL.parse(url)?.origin ?? '')) return { state: 'skipped', reason: 'Its address is private.' };
  if (code === 404 || code === 410) {
    const mayBeNew = /^https:\/\/github\.com\/[^/]+\/[^/]+\/(blob|tree|raw)\//.test(url);
    return { state: 'broken', reason: `HTTP ${code}.${mayBeNew ? ' A new file is there only after the merge.' : ''}` };
  }
  if (/^Cannot find fragment/i.test(text)) {
    if (/#[/!]/.test(url)) return unsure('This looks like a route of a script. Check it in a browser.');
    return { state: 'broken', reason: `There is no such anchor${isLocal ? '' : ', unless a script adds it'}.` };
  }
  if (isLocal) return unsure('There is no such source file. It may be generated, or a route of the built site.');
  if (code === 401 || code === 403 || code === 429) return unsure(`HTTP ${code}: access is restricted.`);
  if (/^Timeout/i.test(text)) return unsure('It did not answer in time.');
  // The proxy answers 502 for a server that it cannot reach.
  return unsure(code && code !== 502 ? `HTTP ${code}.` : 'It could not be reached.');
}
