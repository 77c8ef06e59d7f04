import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { smallText } from '../credentials.ts';
import { AGENTS, type Agent, filesOf } from './agents.ts';
import { hooksIn, readSettings, switchedOffBy } from './installed.ts';

/** Where a shell would find a program. */
export const foundOnPath = (name: string, { PATH = '' }: NodeJS.ProcessEnv): string | undefined =>
  PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

/** By the text, so that a file which no longer parses is found too. */
const mentionsHook = (path: string): boolean => /belay\S* hook (start|stop) /.test(smallText(path));

/** The agents whose settings in a folder, or the user's, name a hook of Belay's. */
export const hookedAgents = (folder: string, env: NodeJS.ProcessEnv): Agent[] =>
  AGENTS.filter((agent) => filesOf(agent, folder, env).some(mentionsHook));

/** Says where an agent's hooks are installed. Throws the cause and the fix if they would not run. */
export function reportOnHooks(agent: Agent, folder: string, env: NodeJS.ProcessEnv): string {
  const files = filesOf(agent, folder, env);
  const again = `Run \`belay hook install ${agent.name}\` again.`;
  for (const path of files) {
    const settings = readSettings(path);
    const setting = switchedOffBy(settings);
    if (setting) throw new UsageError(`${setting} in ${path} keeps ${agent.title} from running Belay's hooks.`);
    if (!mentionsHook(path)) continue;
    const hooks = hooksIn(agent, settings);
    for (const [moment, event] of Object.entries(agent.events)) {
      if (!hooks.some((hook) => hook.moment === moment))
        throw new UsageError(`${path} lacks the ${event} hook. ${again}`);
    }
    const words = hooks.flatMap(({ program }) => program.match(/(?:'[^']*'|\\.|[^\s'])+/g) ?? []);
    const isThere = (word: string): unknown => (word.startsWith('/') ? existsSync(word) : true);
    const missing = words
      .map((word) => word.replace(/'([^']*)'|\\(.)/g, '$1$2'))
      .find((word) => !(word === 'belay' ? foundOnPath(word, env) : isThere(word)));
    if (missing) throw new UsageError(`The hook in ${path} starts ${missing}, which is not there. ${again}`);
  }
  return `the stop hook of ${agent.title}, in ${files.filter(mentionsHook).join(' and ')}`;
}
