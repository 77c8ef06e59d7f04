// The lines above and below the editor.
import { visibleWidth } from '@earendil-works/pi-tui';
import { tokensOf } from '../../../core/conversation.ts';
import { countBackground } from '../../../runs/background.ts';
import { type Line, toned } from '../../../stdio/screen.ts';
import { dollars, duration } from '../../../views/wording.ts';
import type { Controller } from '../controller.ts';
import { contextUse, modelName } from '../lines.ts';
import { fitted, wrapped } from './render.ts';

export const FRAME_MS = 100;
const OUTPUT_ROWS = 5;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** What is being asked, or else what is being done. Always a row, so that the editor holds still. */
export function activityRows({ asking, jobs, chat, showThinking }: Controller, width: number): string[] {
  if (asking) return ['', ...wrapped(asking.hint, width)];
  const job = [...jobs.keys()].at(-1);
  if (!job) return [''];
  const { call, activity, task, thought } = chat.transcript;
  const elapsed = Date.now() - job.since;
  const label = job.signal.aborted
    ? 'stopping'
    : [job.label || call?.name || activity, task].filter(Boolean).join(' · ');
  const queued = chat.session.hasPendingMessage && elapsed > 1000 ? ' · your message is next' : '';
  const details = ` ${elapsed < 1000 ? '' : `${duration(elapsed).replace(/\.\d/, '')} · `}Esc interrupts${queued}`;
  const frame = SPINNER[Math.floor(elapsed / FRAME_MS) % SPINNER.length];
  // Unless the person has chosen all of the thinking or none, its latest words show where a command's output would.
  const passing = chat.output || (showThinking === undefined ? thought.slice(3 - width) : '');
  const output = passing.split('\n').filter(Boolean).slice(-OUTPUT_ROWS);
  return [
    ...output.map((text) => fitted([toned('faint', `  ${text}`)], width)),
    '',
    fitted([toned('accent', `${frame} `), label, toned('faint', details)], width),
  ];
}

/** The model's name gives way first where the line is too long. */
export function statusRow({ session, chat }: Controller, width: number): string {
  const { cost } = session.usage;
  const { autoAccept } = session.settings.policy;
  const share = tokensOf(session.conversation) / (chat.window ?? Number.POSITIVE_INFINITY);
  const running = countBackground(session.id ?? '');
  const extras = [
    cost === undefined ? 'cost unknown' : cost > 0 ? dollars(cost) : '$0',
    autoAccept !== 'safe' && `accept ${autoAccept}`,
    running > 0 && `${running} in /jobs`,
    session.chat.pins.length > 0 && `${session.chat.pins.length} pinned`,
    chat.attachments.length > 0 && `${chat.attachments.length} attached`,
  ];
  const [context, rest] = [contextUse(chat), extras.filter(Boolean).join(' · ')];
  const room = width - session.chat.mode.length - context.length - rest.length - 9;
  const whole = modelName(session.route);
  const model = visibleWidth(whole) <= room ? whole : `…${whole.slice(-Math.max(room - 1, 8))}`;
  const line: Line = [
    toned('accent', session.chat.mode),
    toned('faint', ` · ${model} · `),
    toned(share >= 0.9 ? 'bad' : share >= 0.7 ? 'warn' : 'faint', context),
    toned('faint', ` · ${rest}`),
  ];
  return fitted(line, width).trimEnd();
}
