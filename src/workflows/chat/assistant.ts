import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Cast } from '../../agent/consultation.ts';
import { describeLanguages, languagesIn } from '../../config/languages.ts';
import { readTextExactly } from '../../config/text-file.ts';
import { orWarn } from '../../config/warning.ts';
import { clip } from '../../core/clip.ts';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { Extensions } from '../../tools/extensions.ts';
import { skillText } from '../../tools/invoke-skill.ts';
import pin from '../prompts/chat/pin.md?raw';
import { promptOf, toolsOf } from './modes.ts';

/** The name of a chat's role, and so of its one conversation. */
export const ASSISTANT = 'assistant';

/** The step in which the assistant is sent back for a red receipt. To the person, it is part of the turn before. */
export const REPAIR = 'repair';

/** Gives the chat's role as its settings now have it: the same one for as long as they stay the same. */
export function assistant(live: LiveRun, folder: string, extensions: () => Promise<Extensions>) {
  let cast: Cast | undefined;
  let castFor: string | undefined;
  return async (room: number): Promise<Cast> => {
    const { chat } = live.settings;
    const settings = JSON.stringify(chat);
    if (cast && castFor === settings) return cast;

    const { mode = 'agent', pins = [], skills = [] } = chat ?? {};
    const added = await extensions();
    const outside = await added.tools();
    const tools = toolsOf(mode, live.settings, outside);
    // A reopened chat may have other tools, as after a login to an MCP server. The model must be offered those that exist.
    const edition = chat && hashOf(JSON.stringify([chat, tools])).slice(0, 8);
    const instructions = [
      promptOf(mode, live.host.places),
      ...(mode === 'casual' ? [] : [describeLanguages(languagesIn(folder)), added.instructions(room)]),
      ...added.skills.filter(({ name }) => skills.includes(name)).map(skillText),
      ...pins.map((name) => orWarn(live.observer.onWarning, () => pinned(folder, name, room / pins.length))),
    ];
    castFor = settings;
    cast = {
      tools: Object.fromEntries(outside.map(({ name, tool }) => [name, tool])),
      instructionsAbove: added.instructionsAbove,
      hooks: added.hooks,
      role: {
        name: ASSISTANT,
        instructions: instructions.filter(Boolean).join('\n\n'),
        tools,
        steerable: true,
        edition,
      },
    };
    return cast;
  };
}

/** A pin names a real path. An agent must not be able to put a link to some other file of the user's in its place. */
function pinned(folder: string, name: string, room: number): string {
  const path = resolve(folder, name);
  const text = existsSync(path) && realpathSync(path) === path ? readTextExactly(path) : undefined;
  if (text === undefined) throw new UsageError(`The pinned file ${name} is gone, or is a link now.`);
  return fill(pin, { name, text: clip(text, room) });
}
