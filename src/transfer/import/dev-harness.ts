// dev-harness's config.json, and the .env beside it.
import { parseDotEnv } from '../../config/dot-env.ts';
import { type Conversion, Fields, given, jsonFields, singly } from './conversion.ts';

const THEIR_ROUTER = { plan: 'claude', implement: 'api', repair: 'api', review: 'claude' };
const ENDPOINT = ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];

export function devHarnessConfig(text: string, path: string): Conversion {
  const fields = jsonFields(text, path);
  const router = new Fields(fields.take('router'));
  const routes = singly({
    ...Object.fromEntries(Object.entries(THEIR_ROUTER).map(([stage, usual]) => [stage, router.take(stage) ?? usual])),
    claudeFallbackToApi: router.take('claudeFallbackToApi') || undefined,
  });
  const repos = new Fields(fields.take('repos')).rest().map(([name, repo]) => ({ repos: { [name]: repo } }));
  return {
    settings: [...routes.map((route) => ({ router: route })), ...repos],
    variables: [],
    left: [...router.left('router.'), ...fields.left()],
  };
}

export function devHarnessVariables(text: string): Conversion {
  const fields = new Fields(given(parseDotEnv(text)));
  const taken = (names: string[]): Record<string, unknown> =>
    Object.fromEntries(names.map((name) => [name, fields.take(name)]));
  const variables = [taken(ENDPOINT), ...singly(taken(['ANTHROPIC_MODEL', 'CLAUDE_CODE_OAUTH_TOKEN', 'NTFY_URL']))];
  return { settings: [], variables, left: fields.left() };
}
