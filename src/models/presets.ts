// Services that speak a protocol which Belay has, so that a name and the usual key variable are all that they need.
import type { BackendKind, Env } from './backend-kind.ts';

/** A hosted service for chat completions. Its variables are named after it. */
const chat = (name: string, url: string, more?: Partial<BackendKind>): BackendKind => ({
  name,
  protocol: 'openai-chat',
  urls: [url],
  urlVariable: `${name.toUpperCase()}_BASE_URL`,
  keyVariables: [`${name.toUpperCase()}_API_KEY`],
  hosted: true,
  isPreset: true,
  ...more,
});

/** The first of these variables that is set, if its value can be part of a URL without changing the host. */
function nameIn(env: Env, ...variables: string[]): string | undefined {
  const value = variables.map((name) => env[name]?.trim()).find(Boolean);
  return value && /^[a-z\d-]+$/i.test(value) ? value : undefined;
}

function bedrockUrl(env: Env): string | undefined {
  const region = nameIn(env, 'AWS_REGION', 'AWS_DEFAULT_REGION');
  return region && `https://bedrock-runtime.${region}.amazonaws.com/anthropic`;
}

const VERTEX_HOSTS = new Map([
  ['global', 'aiplatform'],
  ['us', 'aiplatform.us.rep'],
  ['eu', 'aiplatform.eu.rep'],
]);

function vertexUrl(env: Env): string | undefined {
  const project = nameIn(env, 'ANTHROPIC_VERTEX_PROJECT_ID', 'GOOGLE_CLOUD_PROJECT');
  const region = env.CLOUD_ML_REGION?.trim() ? nameIn(env, 'CLOUD_ML_REGION') : 'global';
  if (!project || !region) return undefined;
  const host = VERTEX_HOSTS.get(region) ?? `${region}-aiplatform`;
  return `https://${host}.googleapis.com/v1/projects/${project}/locations/${region}`;
}

const CLAUDE_IN_A_CLOUD = { protocol: 'anthropic', urls: [], hosted: true, isPreset: true, isUnlisted: true } as const;

export const PRESETS: readonly BackendKind[] = [
  chat('openrouter', 'https://openrouter.ai/api/v1', { keyedPath: '/key' }),
  chat('deepseek', 'https://api.deepseek.com'),
  chat('mistral', 'https://api.mistral.ai/v1'),
  chat('groq', 'https://api.groq.com/openai/v1'),
  chat('xai', 'https://api.x.ai/v1', { pricedAs: 'x-ai' }),
  chat('together', 'https://api.together.xyz/v1'),
  chat('fireworks', 'https://api.fireworks.ai/inference/v1'),
  chat('cerebras', 'https://api.cerebras.ai/v1'),
  chat('gemini', 'https://generativelanguage.googleapis.com/v1beta/openai', { pricedAs: 'google' }),
  chat('lmstudio', 'http://127.0.0.1:1234/v1', {
    hosted: false,
    keyVariables: ['LMSTUDIO_API_KEY', 'LM_API_TOKEN'],
    start: 'lms server start',
  }),
  {
    ...CLAUDE_IN_A_CLOUD,
    name: 'bedrock',
    urlVariable: 'BEDROCK_BASE_URL',
    urlFrom: {
      variables: 'AWS_REGION',
      origins: /^https:\/\/bedrock-runtime\.[a-z]{2}(-[a-z]+)+-\d+\.amazonaws\.com$/,
      build: bedrockUrl,
    },
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
    pricedAs: 'aws',
  },
  {
    ...CLAUDE_IN_A_CLOUD,
    name: 'vertex',
    urlVariable: 'VERTEX_BASE_URL',
    urlFrom: {
      variables: 'GOOGLE_CLOUD_PROJECT and, for a region, CLOUD_ML_REGION',
      origins: /^https:\/\/([a-z\d-]+-)?aiplatform(\.(us|eu)\.rep)?\.googleapis\.com$/,
      build: vertexUrl,
    },
    keyVariables: ['CLOUDSDK_AUTH_ACCESS_TOKEN'],
    keyCommand: ['gcloud', 'auth', 'print-access-token'],
    pricedAs: 'google',
  },
];
