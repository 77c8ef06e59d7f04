// How many tokens a model can hold, how large it is and whether it takes tools, in the server's own words.
import type { Endpoint } from './endpoint.ts';
import { peek } from './http.ts';

/** Room for a task, in memory that a laptop has. Ollama's own default is as low as 4,096. */
const OLLAMA_WINDOW = 32_768;

/** A model as servers list it, with each one's name for the window. */
export interface Listed {
  id?: string;
  owned_by?: string;
  /** llama.cpp. */
  meta?: { n_params?: unknown };
  /** vLLM. */
  max_model_len?: unknown;
  /** OpenRouter and other gateways. */
  context_length?: unknown;
  context_window?: unknown;
  max_context_length?: unknown;
  /** LM Studio, for a model that it has loaded. */
  loaded_context_length?: unknown;
  /** Anthropic. */
  max_input_tokens?: unknown;
}

const count = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && (value as number) > 0 ? (value as number) : undefined;

export const listedWindow = (model: Listed | undefined): number | undefined =>
  count(
    model?.max_model_len ??
      model?.context_length ??
      model?.context_window ??
      model?.max_context_length ??
      model?.max_input_tokens,
  );

export interface Traits {
  window?: number | undefined;
  /** Set for a server that would take tools without a word, and never show them to the model. */
  lacksTools?: boolean;
}

/** Unknown where the server does not say, or not soon. If something is wrong with it, the chat request will tell. */
export async function traitsOf(endpoint: Endpoint, model: string): Promise<Traits> {
  const { name, protocol } = endpoint.kind;
  if (endpoint.kind.isUnlisted) return {};
  if (protocol === 'ollama') {
    return { window: Math.min(OLLAMA_WINDOW, (await trainedWindow(endpoint, model)) ?? OLLAMA_WINDOW) };
  }
  if (protocol === 'anthropic') {
    return { window: listedWindow(await peek(endpoint, `/models/${encodeURIComponent(model)}`)) };
  }
  if (protocol !== 'openai-chat') return {};
  if (name === 'llama-cpp') return llamaTraits(endpoint, model);
  if (name === 'lmstudio') {
    const loaded = (await listed(endpoint, '/../api/v0/models')).find((each) => each?.id === model);
    return { window: count(loaded?.loaded_context_length) };
  }

  const data = await listed(endpoint);
  if (data[0]?.owned_by === 'llamacpp') return llamaTraits(endpoint, model);
  return { window: listedWindow(data.find((each) => each?.id === model) ?? undefined) };
}

/** Together sends the list itself, and the others have it under `data`. */
async function listed(endpoint: Endpoint, path = '/models'): Promise<(Listed | null)[]> {
  const answer = await peek<{ data?: unknown }>(endpoint, path);
  return [answer, answer?.data].find(Array.isArray) ?? [];
}

/** llama.cpp lists only the trained window. What one request may use is in its properties. */
async function llamaTraits(endpoint: Endpoint, model: string): Promise<Traits> {
  interface Properties {
    default_generation_settings?: { n_ctx?: unknown };
    chat_template_caps?: { supports_tools?: unknown; supports_tool_calls?: unknown };
    /** A second template, which requests with tools get, and of which the capabilities say nothing. */
    chat_template_tool_use?: unknown;
  }
  const properties = await peek<Properties>(endpoint, `/../props?model=${encodeURIComponent(model)}`);
  const { supports_tools: tools, supports_tool_calls: calls } = properties?.chat_template_caps ?? {};
  return {
    window: count(properties?.default_generation_settings?.n_ctx),
    lacksTools: (tools === false || calls === false) && !properties?.chat_template_tool_use,
  };
}

const ollamaInfo = async (endpoint: Endpoint, model: string): Promise<Record<string, unknown> | undefined> =>
  (await peek<{ model_info?: Record<string, unknown> }>(endpoint, '/show', { model }))?.model_info;

async function trainedWindow(endpoint: Endpoint, model: string): Promise<number | undefined> {
  const info = await ollamaInfo(endpoint, model);
  return count(info?.[`${info['general.architecture']}.context_length`]);
}

/** A model's number of parameters, which only Ollama and llama.cpp tell. */
export async function parametersOf(endpoint: Endpoint, model: string): Promise<number | undefined> {
  const { protocol } = endpoint.kind;
  if (protocol === 'ollama') return count((await ollamaInfo(endpoint, model))?.['general.parameter_count']);
  if (protocol !== 'openai-chat' || endpoint.kind.hosted) return undefined;
  const data = await listed(endpoint);
  // A server with one model answers to any name.
  return count((data.length === 1 ? data[0] : data.find((each) => each?.id === model))?.meta?.n_params);
}
