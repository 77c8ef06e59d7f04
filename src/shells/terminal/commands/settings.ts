import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AUTO_ACCEPT_LEVELS } from '../../../config/choices.ts';
import { effectiveSettings, PROJECT_CONFIG, projectConfig } from '../../../config/config.ts';
import { surroundings } from '../../../config/host.ts';
import template from '../../../config/project-config.jsonc?raw';
import { saveSecret } from '../../../config/save-config.ts';
import { UsageError } from '../../../core/errors.ts';
import { withRules } from '../../../runs/chats.ts';
import { toned } from '../../../stdio/screen.ts';
import type { Controller } from '../controller.ts';
import { modelName, shortPath, table } from '../lines.ts';
import { offerTrust } from '../trust.ts';
import { type Command, oneOf } from './command.ts';
import { RULES, ruleLines } from './rules.ts';
import { SWITCH, setting, shown } from './setting.ts';

const SEARCH_KEY = 'OLLAMA_API_KEY';

export const SETTINGS: Command[] = [
  { usage: 'settings [all]', summary: "show this chat's settings", options: ['all'], run: showSettings },
  {
    usage: 'project-settings [init]',
    summary: 'show where each value comes from, or begin a file',
    options: ['init'],
    run: (controller, word) =>
      word && oneOf(word, ['init']) ? beginProjectConfig(controller) : showSources(controller),
  },
  { usage: 'trust', summary: 'review what this project supplies', needsRest: true, run: trust },
  RULES,
  setting('autoAccept', {
    usage: 'autoaccept [LEVEL]',
    summary: 'what passes unasked: off, safe, all or sandbox',
    options: AUTO_ACCEPT_LEVELS,
    parse: (typed) => oneOf(typed, AUTO_ACCEPT_LEVELS),
    get: ({ session }) => session.settings.policy.autoAccept,
    set: ({ session }, autoAccept) =>
      session.configure({ policy: { ...session.settings.policy, autoAccept, allowedTools: [] } }),
  }),
  setting('autoCompact', {
    ...SWITCH,
    usage: 'autocompact [on|off]',
    summary: 'whether the model may ask for a summary',
    get: ({ session }) => session.chat.autoCompact,
    set: ({ session }, autoCompact) => session.configureChat({ autoCompact }),
  }),
  setting('showThinking', {
    ...SWITCH,
    usage: 'showthink [on|off]',
    summary: "whether the model's thinking is shown",
    get: (controller) => controller.showThinking ?? false,
    set(controller, value) {
      controller.showThinking = value;
      controller.chat.transcript.edition++;
    },
  }),
  {
    usage: 'apikey [KEY|clear]',
    summary: "Ollama's key, for web search",
    options: ['clear'],
    needsRest: true,
    run: apiKey,
  },
];

function showSettings(controller: Controller, word: string): void {
  const { route, chat, settings, id, folder } = controller.session;
  const { places } = controller.host;
  const rows = Object.entries({
    chat: id ?? 'not begun',
    folder: shortPath(folder),
    model: `${modelName(route)}${route.url ? ` at ${route.url}` : ''}`,
    mode: chat.mode,
    autoAccept: settings.policy.autoAccept,
    sandbox: settings.sandbox.name,
    contextLimit: route.contextLimit ?? controller.chat.window,
    think: route.think,
    timeout: route.timeout,
    retries: route.retries,
    maxRounds: settings.limits.maxRounds,
    autoCompact: chat.autoCompact,
    showThinking: controller.showThinking ?? false,
    config: shortPath(places.configFile),
    state: shortPath(places.state),
  }).map(([key, value]) => [key, shown(value)]);
  controller.say([...table(rows), ...(word && oneOf(word, ['all']) ? [[], ...ruleLines(controller)] : [])]);
}

function showSources(controller: Controller): void {
  const { host, session } = controller;
  const rows = effectiveSettings(host.places, session.folder).map(({ key, value, source }) => {
    // A server's headers and variables may hold a secret.
    const text = key === 'mcpServers' && value ? shown(Object.keys(value)) : shown(value ?? '');
    return [key, `(${source === 'user' ? 'global' : source})`, host.redact(text)];
  });
  const file = projectConfig(session.folder)?.path;
  const where = file
    ? `The project's file is ${shortPath(file)}.`
    : 'This project has no file. /project-settings init begins one.';
  controller.say([...table(rows), [toned('faint', where)]]);
}

function beginProjectConfig(controller: Controller): void {
  const path = join(controller.session.folder, PROJECT_CONFIG);
  if (existsSync(path)) throw new UsageError(`${shortPath(path)} is there already.`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, template, { flag: 'wx' });
  controller.say(`Wrote ${shortPath(path)}, with every setting as a comment.`);
}

async function trust(controller: Controller): Promise<void> {
  const { host, session, chat } = controller;
  const outcome = await offerTrust(host, session.folder, controller);
  if (outcome === 'none') controller.say('Nothing here awaits your trust.');
  if (outcome !== 'trusted') return;
  await session.configure(withRules(session.settings, controller.config()));
  await chat.refresh();
  controller.say("Trusted. A model or a sandbox that the project's config names holds from the next start.");
}

async function apiKey(controller: Controller, typed: string): Promise<void> {
  const { host, flags, chat } = controller;
  if (/\s/.test(typed)) throw new UsageError('A key has no spaces. Copy it again.');
  if (typed) {
    await saveSecret(
      join(host.places.configFolder, '.env'),
      SEARCH_KEY,
      /^(clear|-)$/i.test(typed) ? undefined : typed,
    );
    Object.assign(host, surroundings(flags));
    await chat.refresh();
  }
  const key = host.env[SEARCH_KEY];
  const source = process.env[SEARCH_KEY] ? ', by your environment, which overrides a saved one' : '';
  controller.say(
    key
      ? `${SEARCH_KEY} is set${source}${key.length > 16 ? `. It ends in ${key.slice(-4)}` : ''}.`
      : `${SEARCH_KEY} is not set.`,
  );
}
