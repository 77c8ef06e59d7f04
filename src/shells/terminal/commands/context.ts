import { existsSync, realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { languagesIn } from '../../../config/languages.ts';
import { readText } from '../../../config/text-file.ts';
import { UsageError } from '../../../core/errors.ts';
import { fill } from '../../../core/template.ts';
import { isWithin } from '../../../sandbox/paths.ts';
import { attach, typedPath } from '../../../tools/images.ts';
import { counted } from '../../../views/wording.ts';
import { toolsOf } from '../../../workflows/chat/modes.ts';
import init from '../../../workflows/prompts/chat/init.md?raw';
import type { Controller } from '../controller.ts';
import { contextUse, shortPath, table } from '../lines.ts';
import { type Command, split, wholeNumber } from './command.ts';
import { shown } from './setting.ts';

export const CONTEXT: Command[] = [
  { usage: 'add PATH', summary: 'pin a file, so that the model always has it', run: pin },
  { usage: 'drop PATH', summary: 'unpin a file', options: ({ session }) => session.chat.pins, run: unpin },
  { usage: 'dropall', summary: 'unpin all files', run: (controller) => setPins(controller, []) },
  { usage: 'files', summary: 'list the pinned files', run: showPins },
  {
    usage: 'refresh',
    summary: 'read pins, prompts, skills and tools again',
    needsRest: true,
    async run(controller) {
      await controller.chat.refresh();
      controller.say('The next request has pins, prompts, instructions, skills and tools as they are now.');
    },
  },
  { usage: 'context', summary: 'show what the model knows of this project', run: showContext },
  { usage: 'init', summary: "write or update the project's instruction file", needsRest: true, run: initialise },
  {
    usage: 'compact [FOCUS]',
    summary: 'summarise the older messages',
    needsRest: true,
    async run({ session, chat }, focus) {
      if (session.conversation.messages.length === 0) throw new UsageError('There is nothing to summarise yet.');
      await chat.request({ type: 'compact', text: focus });
    },
  },
  { usage: 'image [PATH]', summary: 'attach one to the next message; drop N, clear', run: image },
];

/** Relative where the file is in the folder. */
function pinName({ session: { folder } }: Controller, typed: string): string {
  const given = typedPath(typed, folder);
  const path = existsSync(given) ? realpathSync(given) : given;
  return isWithin(folder, path) ? relative(folder, path) || '.' : path;
}

async function pin(controller: Controller, typed: string): Promise<void> {
  const { session, chat } = controller;
  const text = readText(typedPath(typed, session.folder));
  if (text === undefined) throw new UsageError(`There is no file ${typed}.`);
  const name = pinName(controller, typed);
  const pins = [...new Set([...session.chat.pins, name])];
  await setPins(controller, pins);
  if (text.length > (chat.window ?? 100_000) / pins.length) {
    controller.warn(`Pins share a quarter of the window, so the model gets only the start and the end of ${name}.`);
  }
}

function unpin(controller: Controller, typed: string): Promise<void> {
  const { pins } = controller.session.chat;
  const others = pins.filter((name) => name !== typed && name !== pinName(controller, typed));
  if (others.length === pins.length) throw new UsageError(`${typed} is not pinned. /files lists what is.`);
  return setPins(controller, others);
}

async function setPins(controller: Controller, pins: string[]): Promise<void> {
  await controller.session.configureChat({ pins });
  showPins(controller);
}

function showPins(controller: Controller): void {
  controller.say(`Pinned: ${shown(controller.session.chat.pins)}`);
}

async function showContext(controller: Controller): Promise<void> {
  const { session, chat } = controller;
  const extensions = await chat.extensions();
  const languages = languagesIn(session.folder);
  const rows = [
    ['folder', shortPath(session.folder)],
    ['language', languages.map(({ name }) => name).join(' + ') || 'unknown'],
    ['commands', shown(languages.flatMap(({ commands }) => commands))],
    ['instructions', shown(extensions.instructionFiles.map(({ name }) => name))],
    ['pinned', shown(session.chat.pins)],
    ['skills', shown(session.chat.skills)],
    ['hooks', shown([...new Set(extensions.hooks.map(({ event }) => event))])],
    ['tools', shown(toolsOf(session.chat.mode, session.settings, await extensions.tools()))],
    ['context', `${contextUse(chat)}, in ${counted(session.conversation.messages.length, 'message')}`],
  ];
  controller.say(table(rows));
}

async function initialise(controller: Controller): Promise<void> {
  const { session, chat } = controller;
  // A new BELAY.md would hide the file that the project has.
  const own = (await chat.extensions()).instructionFiles.find(
    ({ name, whose, isImported }) => whose === 'project' && !isImported && !name.startsWith('..'),
  );
  await session.configureChat({ mode: 'agent' });
  await chat.send(fill(init, { name: own?.name ?? 'BELAY.md' }).replaceAll('\n', ' '));
  void controller.work('', async () => {
    await chat.driving;
    await chat.refresh();
  });
}

async function image(controller: Controller, argument: string): Promise<void> {
  const { chat, session, host } = controller;
  const [word, rest] = split(argument);
  if (word === 'clear' && !rest) chat.attachments = [];
  else if (word === 'drop') chat.attachments.splice(wholeNumber(rest, 1, chat.attachments.length) - 1, 1);
  else if (argument) chat.attachments.push(await attach(typedPath(argument, session.folder), host.store));
  controller.say(`With the next message: ${shown(chat.attachments.map(({ name }, at) => `${at + 1} ${name}`))}`);
}
