import { isIP } from 'node:net';
import { MIMEType } from 'node:util';
import * as z from 'zod';
import { ToolError } from '../../core/errors.ts';
import { allowsAddress, hostOf, type Rule } from '../../sandbox/allowlist.ts';
import { type Output, type Tool, type ToolContext, tool } from '../tool.ts';
import type { Response } from './request.ts';
import { portOf, webUrl } from './url.ts';

const MOST_REDIRECTS = 10;
const NOTE_BYTES = 200;
const ACCEPT = 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5';

export interface Reach {
  privateHosts: readonly Rule[];
  /** Whether the user's config lets a request go there unasked. */
  grants(url: URL): boolean;
}

export const webFetch = (reach: Reach): Tool =>
  tool({
    description: 'Fetch a web page as Markdown.',
    parameters: z.object({ url: z.string(), offset: z.int().min(0).optional() }),
    effect({ url }, context) {
      const target = webUrl(url);
      const granted = isGranted(target, reach, context);
      return { kind: 'web', granted, host: hostOf(target), title: `Fetch from ${target.host}`, detail: target.href };
    },
    async execute({ url, offset = 0 }, context, { signal }) {
      if (context.redact(url) !== url) throw new ToolError('That URL holds a secret of the user, and was not fetched.');
      const { at, response } = await follow(webUrl(url), reach, context, signal);
      const { text, note } = page(await textOf(response, at), offset, context);
      const notes = [
        response.status >= 400 && `HTTP status ${response.status}.`,
        response.isCut && 'The page is too large, and only its start was fetched.',
        note,
      ];
      return { text, note: notes.filter(Boolean).join(' '), failed: response.status >= 400 };
    },
  });

/** A URL can carry the project's source away, so only the user chooses where one may lead. */
const isGranted = (url: URL, reach: Reach, { hosts }: ToolContext): boolean =>
  reach.grants(url) || hosts?.has(hostOf(url)) === true;

async function follow(
  first: URL,
  reach: Reach,
  context: ToolContext,
  signal: AbortSignal,
): Promise<{ at: URL; response: Response }> {
  const { request } = await import('./request.ts');
  for (let at = first, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await request(at, { privateHosts: reach.privateHosts, headers: { accept: ACCEPT }, signal });
    const { location } = response.headers;
    if (!location || response.status < 300 || response.status >= 400) return { at, response };
    at = webUrl(location, at);
    if (at.host !== first.host && !isGranted(at, reach, context)) {
      const isPrivate = isIP(hostOf(at)) && !allowsAddress(reach.privateHosts, hostOf(at), portOf(at));
      const how = isPrivate
        ? 'Only the user can allow a private address, in web.privateHosts.'
        : 'Fetch that URL to ask for it.';
      throw new ToolError(`The page has moved to ${at.href}, which needs approval. ${how}`);
    }
  }
  throw new ToolError(`${first.href} redirects more than ${MOST_REDIRECTS} times.`);
}

async function textOf({ headers, body }: Response, url: URL): Promise<string> {
  const declared = headers['content-type'] ?? 'text/plain';
  if (!/^text\/|json|xml|javascript|yaml|toml/i.test(declared)) throw new ToolError(`That is ${declared}, not text.`);
  const type = new MIMEType(declared);
  const text = new TextDecoder(type.params.get('charset') ?? 'utf-8').decode(body);
  return type.subtype.includes('html') ? (await import('./markdown.ts')).markdownOf(text, url) : text;
}

/** From its start and not its two ends, and without `read`, which a chat about the web may lack. */
function page(text: string, offset: number, { outputLimit, redact }: ToolContext): Output {
  const whole = redact(text);
  if (offset > whole.length) throw new ToolError(`offset ${offset} is past the end, which is at ${whole.length}.`);
  const fitting = new TextEncoder().encodeInto(whole.slice(offset), new Uint8Array(outputLimit - NOTE_BYTES)).read;
  const end = offset + fitting;
  const note = end < whole.length ? `${whole.length - end} more characters. Go on with offset ${end}.` : undefined;
  return { text: whole.slice(offset, end), note };
}
