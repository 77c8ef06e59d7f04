import type { Config } from '../../config/config.ts';
import { confinementFrom } from '../../config/sandbox-settings.ts';
import { allows, hostOf, type Rule, ruleFrom } from '../../sandbox/allowlist.ts';
import type { Tool } from '../tool.ts';
import { type Reach, webFetch } from './fetch.ts';
import { type SearchService, webSearch } from './search.ts';
import { portOf } from './url.ts';

/** The web tools that this config and environment make usable, by name. */
export function webTools(config: Config, env: NodeJS.ProcessEnv): Record<string, Tool> {
  const service = searchService(config, env);
  return {
    ...(service && { web_search: webSearch(service) }),
    ...(config.web?.fetch !== false && { web_fetch: webFetch(reachOf(config)) }),
  };
}

function searchService({ web = {} }: Config, env: NodeJS.ProcessEnv): SearchService | undefined {
  if (web.searxngUrl) return { kind: 'searxng', url: web.searxngUrl };
  const key = env.OLLAMA_API_KEY?.trim();
  return key ? { kind: 'ollama', url: web.ollamaUrl ?? 'https://ollama.com', key } : undefined;
}

const rulesFrom = (entries: readonly string[] = []): Rule[] => entries.flatMap((entry) => ruleFrom(entry) ?? []);

/** A fetch may go wherever the user lets commands go, and to the hosts that they list for it. */
function reachOf(config: Config): Reach {
  const { network } = confinementFrom(config);
  const privateHosts = rulesFrom(config.web?.privateHosts);
  const forCommands = typeof network === 'object' ? network.allow : [];
  const listed = [...privateHosts, ...rulesFrom(config.web?.allowedHosts), ...rulesFrom(forCommands)];
  const grants = (url: URL): boolean => network === 'unrestricted' || allows(listed, hostOf(url), portOf(url));
  return { privateHosts, grants };
}
