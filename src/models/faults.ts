// Why one request failed, whether trying again can help, and what the user can do.
import type { IncomingHttpHeaders } from 'node:http';
import { codeOf, messageOf, type ProviderError } from '../core/errors.ts';
import type { Endpoint } from './endpoint.ts';

interface Details {
  status?: number | undefined;
  /** A system error's code, the provider's name for the error, or one of ours: `idle`, `no-worker`, `endless`, `declined`, `malformed`. */
  code?: string | undefined;
  headers?: IncomingHttpHeaders | undefined;
  /** The seconds that the body asks us to wait. */
  delay?: number | undefined;
}

/** One failed attempt. Its message is in the words of the server or the system. */
export class Fault extends Error {
  readonly status: number | undefined;
  readonly code: string;
  readonly headers: IncomingHttpHeaders;
  readonly delay: number | undefined;

  constructor(message: string, { status, code = '', headers = {}, delay }: Details = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.headers = headers;
    this.delay = delay;
  }

  /** Reads every provider's shape of error: `{error: {message}}`, `{error: text}`, `{message}`, or a list of those. */
  static fromBody(text: string, status?: number, headers?: IncomingHttpHeaders): Fault {
    try {
      const [body] = [JSON.parse(text)].flat();
      const error = body.error ?? body;
      const message = [error, error.message, error.detail].find((field) => typeof field === 'string') ?? text;
      // Under a 200, a numeric code is the real status.
      const inner = Number(error.code) >= 400 && Number(error.code) < 600 ? Number(error.code) : undefined;
      // OpenRouter's own message may say only that a provider failed. What the provider said is a text inside.
      const { raw } = error.metadata ?? {};
      const cause = raw ? Fault.fromBody(typeof raw === 'string' ? raw : JSON.stringify(raw)) : undefined;
      const code = [error.type, error.code, cause?.code]
        .filter((field) => field && typeof field === 'string')
        .join(' ');
      // Google sends no Retry-After, but a detail such as `{"retryDelay": "45.8s"}`.
      const [, seconds] = /"retryDelay":\s*"([\d.]+)s"/.exec(text) ?? [];
      return new Fault(cause ? `${message}: ${cause.message}` : message, {
        status: status && status >= 300 ? status : (inner ?? status),
        code,
        headers,
        delay: seconds ? Number(seconds) : cause?.delay,
      });
    } catch {
      return new Fault(text, { status, headers });
    }
  }
}

export function faultOf(error: unknown): Fault {
  if (error instanceof Fault) return error;
  if (error instanceof SyntaxError) return new Fault('the stream broke off, or held invalid JSON');
  if (messageOf(error) === 'aborted') return new Fault('the connection closed before the reply was complete');
  return new Fault(messageOf(error) || (codeOf(error) ?? ''), { code: codeOf(error) });
}

interface Diagnosis {
  /** What happened and where, with the server's own words. */
  cause: string;
  /** The cause and the next step. */
  message: string;
  transient: boolean;
}

const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|ETIMEDOUT)$/;
const TLS = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^EPROTO$|^ERR_SSL/;
const QUOTA = /insufficient_quota|billing_error|credit balance|insufficient (balance|credits)/i;
/** How providers say that a request is longer than the context window. */
const OVERFLOWS = [
  /exceed_context_size|context.length.exceeded|context.?window.?exceeded|request_too_large/i,
  /maximum (context|prompt) length/i,
  /(prompt|input) (is )?too long|prompt exceeds max length/i,
  /exceeds? (the )?(available |maximum )?(context|allowed input length)/i,
  /(longer|greater) than the (model's )?(context|maximum model) length/i,
  /context length is only|too long to fit into the model/i,
  /(input|prompt) token count.*exceeds/i,
  /reduce the length of the messages/i,
  /exceeded model token limit|context window exceeds limit|range of input length should be/i,
];
const NO_TOOLS = /not support tool|--jinja|enable-auto-tool-choice|support tool use|tools? .{0,20}not supported/i;
const NO_MODEL =
  /model_not_found|DeploymentNotFound|model.{0,200}(not found|not exist)|(unknown|invalid|not a valid) model|^not_found_error model/i;

/** The failures that another request might get past. A rate limit may speak of tokens too, and is not one. */
export function kindOf(fault: Fault): ProviderError['kind'] {
  if (isMalformedCall(fault)) return undefined; // Its message may quote anything that the model wrote.
  const { status, code, message } = fault;
  const said = `${code} ${message}`;
  if (status === 402 || QUOTA.test(said)) return 'quota';
  if (status === 429) return undefined;
  if (status === 413 || OVERFLOWS.some((wording) => wording.test(said))) return 'overflow';
  return NO_TOOLS.test(said) ? 'no-tools' : undefined;
}

/** The model wrote a call that the server could not read. Asked again, it may well write a better one. */
export const isMalformedCall = ({ code, message }: Fault): boolean =>
  /^malformed$|tool_use_failed|output_parse_failed/.test(code) ||
  /error parsing tool call|invalid tool call arguments|output that does not match the expected/i.test(message);

export const isLoading = (fault: Fault): boolean => fault.status === 503 && /loading/i.test(fault.message);

export function diagnose(fault: Fault, endpoint: Endpoint, model = ''): Diagnosis {
  const [what, next, transient = false] = judge(fault, endpoint, model);
  const words = endpoint.key ? fault.message.replaceAll(endpoint.key.value, '[redacted]') : fault.message;
  const line = words
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 300);
  const detail = [fault.status && `HTTP ${fault.status}`, line].filter(Boolean).join(': ');
  const cause = `${endpoint.kind.name} at ${endpoint.url} ${what} (${detail})`;
  const insists = fault.headers['x-should-retry'];
  return { cause, message: `${cause}. ${next}.`, transient: insists ? insists === 'true' : transient };
}

type Judgement = [what: string, next: string, transient?: boolean];

function judge(fault: Fault, { kind, key }: Endpoint, model: string): Judgement {
  const { status = 0, code } = fault;
  const said = `${code} ${fault.message}`;
  const isOllama = kind.protocol === 'ollama';

  if (UNREACHABLE.test(code)) {
    const next = kind.start ? `Start it with \`${kind.start}\`, or pass its --url` : 'Check the URL and the network';
    return ['is unreachable', next, true];
  }
  if (TLS.test(code))
    return ['failed the TLS handshake', 'Check http or https; for a private CA set NODE_EXTRA_CA_CERTS'];
  if (code === 'idle') return ['was silent for too long', 'Try again, or raise "timeout" in the config', true];
  if (code === 'no-worker') return ['has no worker that answers', 'Start one, such as examples/sockudo-worker'];
  if (code === 'endless')
    return ['sent too long a reply', 'The model may be looping: try again, or pass another --model'];
  if (/declined|content_filter/.test(code)) return ['declined to answer', 'Reword the task, or pass another --model'];
  if (isMalformedCall(fault))
    return ['got a malformed tool call from the model', 'Try again, or pass another --model', true];
  if (status >= 300 && status < 400) {
    return [`redirects to ${fault.headers.location?.split('?')[0]}`, 'If you trust that address, pass it as --url'];
  }
  if (status === 407) return ['is behind a proxy that wants a login', 'Put the user and password in HTTPS_PROXY'];
  if (kindOf(fault) === 'quota') return ['has no quota left', 'Add credit, or pass another --model'];
  if (status === 429 || /rate_limit/.test(code)) return ['is limiting the rate of requests', 'Try again later', true];
  if (kindOf(fault) === 'overflow') {
    const next = isOllama ? 'Raise --context-limit' : "Raise the server's context size";
    return ['found the conversation too long for the context window', `${next}, or pass a --model with a larger one`];
  }
  if (kindOf(fault) === 'no-tools')
    return [`has no tool support for ${model}`, kind.toolsFix ?? 'Pass another --model'];
  if (status === 401 || status === 403 || /authentication_error|API key not valid/.test(said)) {
    return key
      ? [`rejected the key from ${key.source}`, 'Check the key and what it may use']
      : ['wants a key', 'Pass --api-key, or name its variable as "apiKeyEnv" in the config'];
  }
  if (NO_MODEL.test(said)) {
    return [`does not know the model ${model}`, isOllama ? `Run \`ollama pull ${model}\`` : 'Pass another --model'];
  }
  if (status === 404 || status === 405 || status === 200) {
    return ['did not answer as a chat server', 'Check --url and the backend'];
  }
  if ((status >= 400 && status < 500 && status !== 408 && status !== 409) || /invalid_request/.test(code)) {
    return ['refused the request', 'Check the model and backend, or pass another --model'];
  }
  return ['failed', kind.hosted ? 'Try again later' : "See the server's log, then try again", true];
}
