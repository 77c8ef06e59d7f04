import { MODES, type Mode, THINK_LEVELS } from '../../../config/choices.ts';
import { effectiveSettings } from '../../../config/config.ts';
import { saveConfig } from '../../../config/save-config.ts';
import { UsageError } from '../../../core/errors.ts';
import { listModels } from '../../../models/catalogue.ts';
import { endpointOf } from '../../../models/endpoint.ts';
import type { Route } from '../../../models/route.ts';
import { checkRoute, chooseRoute } from '../../../models/routes.ts';
import { PURPOSES, promptsFolder } from '../../../workflows/chat/modes.ts';
import type { Controller } from '../controller.ts';
import { modelName, shortPath } from '../lines.ts';
import { type Command, oneOf, wholeNumber } from './command.ts';
import { setting } from './setting.ts';

const DEFAULT = 'default';

export const MODEL: Command[] = [
  {
    usage: 'mode [NAME]',
    summary: 'show or switch the mode',
    options: MODES,
    run(controller, name) {
      if (name) return switchMode(controller, oneOf(name.replace(/^plan$/i, 'planning'), MODES));
      const prompts = shortPath(promptsFolder(controller.host.places));
      return controller.say(
        `The mode is ${controller.session.chat.mode}, of ${MODES.join(', ')}. Their prompts are in ${prompts}.`,
      );
    },
  },
  ...(Object.entries(PURPOSES) as [Mode, string][]).map(([mode, summary]) => ({
    usage: mode === 'planning' ? 'plan' : mode,
    summary,
    run: (controller: Controller) => switchMode(controller, mode),
  })),
  {
    usage: 'model [NAME]',
    summary: 'list the models, or switch to one',
    options: (controller) => modelsOnOffer(controller).catch(() => []),
    run: (controller, name) => (name ? switchModel(controller, name) : list(controller)),
  },
  ofRoute('think', 'think [LEVEL]', 'how hard the model thinks', (typed) => oneOf(typed, THINK_LEVELS), THINK_LEVELS),
  ofRoute('contextLimit', 'contextlimit [TOKENS]', 'the window to budget against', (typed) =>
    wholeNumber(typed, 512, 100_000_000),
  ),
  ofRoute('timeout', 'timeout [SECONDS]', 'the silence after which a request fails', (typed) =>
    wholeNumber(typed, 1, 86_400),
  ),
  ofRoute('retries', 'retries [COUNT]', 'how often a failed request is retried', (typed) => wholeNumber(typed, 0, 100)),
];

async function switchMode(controller: Controller, mode: Mode): Promise<void> {
  await controller.session.configureChat({ mode });
  controller.say(`In ${mode} mode it can ${PURPOSES[mode]}.`);
}

async function reroute({ session, chat }: Controller, route: Route): Promise<void> {
  await session.configure({ routes: { ...session.settings.routes, chat: route } });
  void chat.lookUpModel();
}

function ofRoute<Key extends 'think' | 'contextLimit' | 'timeout' | 'retries'>(
  key: Key,
  usage: string,
  summary: string,
  parse: (typed: string) => Route[Key],
  options: readonly string[] = [],
): Command {
  return setting(key, {
    usage,
    summary,
    options: [...options, DEFAULT],
    parse: (typed) => (typed.toLowerCase() === DEFAULT ? undefined : parse(typed)),
    get: ({ session }) => session.route[key],
    set: (controller, value) => reroute(controller, { ...controller.session.route, [key]: value }),
  });
}

async function modelsOnOffer({ session: { route }, host }: Controller): Promise<string[]> {
  const models = route.url ? await listModels(endpointOf(route, host)) : undefined;
  return models?.map(({ name }) => name) ?? [];
}

async function list(controller: Controller): Promise<void> {
  const { route } = controller.session;
  const models = await modelsOnOffer(controller).catch((error: Error) => {
    throw new UsageError(`The model is ${modelName(route)}. Its server did not list the others: ${error.message}.`);
  });
  const others = models.filter((name) => name !== route.model).map((name) => `  ${name}`);
  controller.say([`* ${route.model}`, ...others, '/model BACKEND/MODEL switches to another backend.'].join('\n'));
}

async function switchModel(controller: Controller, model: string): Promise<void> {
  const { host, flags, session } = controller;
  const [previous, config] = [session.route, controller.config()];
  const note = (text: string): void => controller.warn(text);
  // Gateways have models such as openai/gpt-5, whose first part is then no backend.
  const backend = (await modelsOnOffer(controller).catch((): string[] => [])).includes(model)
    ? previous.backend
    : undefined;
  const route = await chooseRoute({ flags: { model, backend }, config, env: host.env, previous, note });
  if (!flags.skipHealthCheck) await checkRoute(route, host, note);
  await reroute(controller, route);

  // A server that a flag or a project chose is not the user's usual one, so its model is no default.
  const isUsual =
    route.url === previous.url &&
    !(flags.backend || flags.url || flags.model || flags.continue || flags.session) &&
    !effectiveSettings(host.places, session.folder).some(
      ({ key, source }) => source === 'project' && /^(backend|url|model)$/.test(key),
    );
  if (isUsual)
    await saveConfig(host.places.configFile, { model: config.backend || config.url ? route.model : modelName(route) });
  const when = controller.chat.driving ? ' from the next turn' : '';
  controller.say(`The model is ${modelName(route)}${when}${isUsual ? ', and is saved as your default' : ''}.`);
}
