import { ProviderError } from '../core/errors.ts';
import type { Model } from '../core/model.ts';
import type { Adapter, Attempt } from './adapter.ts';
import type { Protocol } from './backend-kind.ts';
import { backendNamed } from './backends.ts';
import { type Credentials, endpointOf } from './endpoint.ts';
import { fittingImages } from './images/fit.ts';
import { knownWindow } from './known-windows.ts';
import { quirksOf } from './quirks.ts';
import { retrying } from './retry.ts';
import type { Route } from './route.ts';
import { withPlainSchema } from './schemas.ts';
import { thinkingSorter } from './thinking.ts';
import { isLoopback } from './urls.ts';
import { type Traits, traitsOf } from './window.ts';

const ADAPTERS: Record<Exclude<Protocol, 'scripted' | 'agent'>, () => Promise<Adapter>> = {
  'openai-chat': async () => (await import('./protocols/openai-chat.ts')).openaiChat,
  'openai-responses': async () => (await import('./protocols/openai-responses.ts')).openaiResponses,
  sockudo: async () => (await import('./sockudo/sockudo.ts')).sockudo,
  anthropic: async () => (await import('./protocols/anthropic.ts')).anthropic,
  ollama: async () => (await import('./protocols/ollama.ts')).ollama,
};

/** The model at the end of a route. Throws a `UsageError` if its key is no longer to be had. */
export async function connect(route: Route, credentials: Credentials): Promise<Model> {
  const { protocol } = backendNamed(route.backend);
  if (protocol === 'scripted') return (await import('./scripted.ts')).scriptedModel(route);
  if (protocol === 'agent') throw new Error(`${route.backend} is an agent CLI, not a model.`);
  const endpoint = endpointOf(route, credentials);
  const asked = route.contextLimit && route.backend !== 'llama-cpp' ? {} : traitsOf(endpoint, route.model);
  const [adapter, traits]: [Adapter, Traits] = await Promise.all([ADAPTERS[protocol](), asked]);
  // A server on the user's own machine gives a model whatever window it was started with.
  const isLocal = endpoint.kind.start || (!endpoint.kind.hosted && isLoopback(new URL(endpoint.url)));
  const contextLimit = route.contextLimit ?? traits.window ?? (isLocal ? undefined : knownWindow(route.model));
  const name = `${route.backend}/${route.model}`;
  const attempt = sortingThinking(adapter(endpoint, { ...route, contextLimit }));
  const retried = retrying(fittingImages(attempt, quirksOf(endpoint, route.model).images), endpoint, route);
  const reply =
    route.key?.from === 'command'
      ? (await import('./key-command.ts')).withKeyFromCommand(retried, endpoint, credentials.env)
      : retried;
  return {
    name,
    contextLimit,
    async reply(request) {
      if (traits.lacksTools && request.tools.length > 0) {
        throw new ProviderError(`The chat template of ${name} has no place for tools.`, 'no-tools');
      }
      return reply({ ...request, tools: request.tools.map(withPlainSchema) });
    },
  };
}

/** Thinking that comes inside the text is streamed as thinking. */
const sortingThinking =
  (attempt: Attempt): Attempt =>
  async (request) => {
    const sorter = thinkingSorter(request.onText, request.onThinking);
    const reply = await attempt({ ...request, onText: sorter.write });
    sorter.end();
    return reply;
  };
