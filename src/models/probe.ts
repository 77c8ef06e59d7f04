// The smallest real request: it proves the server, the key and the model at once, and holds nothing of any project.
import { ProviderError } from '../core/errors.ts';
import type { ToolSpec } from '../core/tool-result.ts';
import { connect } from './connect.ts';
import type { Credentials } from './endpoint.ts';
import type { Route } from './route.ts';
import { checkRoute } from './routes.ts';
import { forgiving } from './small/forgiving.ts';
import { trial } from './trial.ts';

export const PROBE_PROMPT = 'Reply with the one word: ready';
/** Offered only to see whether the server takes tools. */
const TOOL: ToolSpec = { name: 'wait', description: 'Do nothing', parameters: { type: 'object', properties: {} } };
/** A model that says this much has shown that it answers. */
const ENOUGH_CHARACTERS = 200;

export interface Probe {
  /** `backend/model`. */
  model: string;
  url?: string | undefined;
  contextLimit?: number | undefined;
  takesTools: boolean;
  seconds: number;
  /** It went through the trial too. */
  isTried?: true;
}

/** Throws the cause and the fix where the route gives no reply. */
export async function probe(route: Route, credentials: Credentials, note: (text: string) => void): Promise<Probe> {
  await checkRoute(route, credentials, note);
  const { name, contextLimit, reply } = await connect({ ...route, retries: 0 }, credentials);
  const started = Date.now();

  async function answers(tools: ToolSpec[]): Promise<void> {
    const enough = new AbortController();
    let characters = 0;
    await reply({
      instructions: '',
      tools,
      messages: [{ role: 'user', text: PROBE_PROMPT }],
      signal: enough.signal,
      onNotice: async (text) => note(text),
      onText(text) {
        characters += text.length;
        if (characters > ENOUGH_CHARACTERS) enough.abort();
      },
    }).catch((error: unknown) => {
      if (!enough.signal.aborted) throw error;
    });
  }

  let takesTools = true;
  await answers([TOOL]).catch((error: unknown) => {
    if (!(error instanceof ProviderError && error.kind === 'no-tools')) throw error;
    takesTools = false;
    return answers([]);
  });
  return { model: name, url: route.url, contextLimit, takesTools, seconds: (Date.now() - started) / 1000 };
}

/** Has a model that answers go through the trial, with the allowances that a run makes for it. */
export async function tryModel(route: Route, credentials: Credentials, note: (text: string) => void): Promise<Probe> {
  const found = await probe(route, credentials, note);
  await trial(forgiving(await connect(route, credentials)), note);
  return { ...found, isTried: true };
}

export function describeProbe({ model, url, contextLimit, takesTools, seconds, isTried }: Probe): string {
  const window = contextLimit ? `a window of ${contextLimit.toLocaleString('en')} tokens` : 'window unknown';
  const facts = [`answered in ${seconds.toFixed(1)} s`, window, ...(takesTools ? [] : ['no tool support'])];
  if (isTried) facts.push('called a tool, used its result and took a second turn');
  return `${model}${url ? ` at ${url}` : ''}: ${facts.join(', ')}`;
}
