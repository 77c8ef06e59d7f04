// What a person is asked before a call that the policy does not pass.
import { existsSync } from 'node:fs';
import type { PreparedCall } from '../core/toolbox.ts';
import { hunksBetween } from '../git/hunks.ts';
import { readExactly } from '../sandbox/exact.ts';
import { prefixesFor } from './commands/prefixes.ts';
import { MIB } from './output.ts';
import { decide } from './policy.ts';
import { sizeOfFile, writable } from './reach.ts';
import type { Allowance, Effect, ToolContext } from './tool.ts';

export async function approvalOf(
  effect: Effect,
  args: Record<string, unknown>,
  context: ToolContext,
): Promise<Pick<PreparedCall, 'question' | 'remember'>> {
  const detail =
    (effect.kind === 'change' && effect.after && diffOf(String(args.path), effect.after, context)) || effect.detail;
  const question = { kind: 'tool', title: effect.title, detail, choices: ['approve', 'deny'] };
  const { chat, hosts } = context;
  if (effect.kind === 'web' && effect.host && hosts && !effect.guarded && context.policy.autoAccept !== 'off') {
    const { host } = effect;
    const choices = [...question.choices, 'always'];
    return {
      question: { ...question, choices, host, always: `fetching from ${host}` },
      remember: () => hosts.allow(host),
    };
  }
  const allowance = chat && (await allowanceFor(effect, context));
  if (!allowance) return { question };
  return {
    question: { ...question, choices: [...question.choices, 'always'], always: inWords(allowance) },
    remember: () => chat.allow(allowance),
  };
}

/** A change shows best among the lines around it. */
function diffOf(path: string, after: () => string, context: ToolContext): string | undefined {
  const place = writable(path, context);
  if (!existsSync(place.path)) return `${place.name}\n${hunksBetween('', after())}`;
  if (sizeOfFile(place) > MIB) return undefined;
  return `${place.name}\n${hunksBetween(readExactly(place.path).toString(), after()) || 'It stays as it is.'}`;
}

/** Offered only where the policy would then pass this very call, so that a denial and an unsafe line still win. */
async function allowanceFor(effect: Effect, context: ToolContext): Promise<Allowance | undefined> {
  const { policy } = context;
  if (policy.autoAccept === 'off') return undefined;
  if (effect.kind === 'change') return { kind: 'changes' };
  if (effect.kind === 'mcp' && !effect.guarded) return { kind: 'tool', name: effect.name };
  if (effect.kind !== 'command') return undefined;
  const { confined } = await context.sandbox();
  const prefixes = prefixesFor(effect.line, { cwd: effect.cwd, confined, context });
  const widened = { ...policy, safeCommands: [...(policy.safeCommands ?? []), ...prefixes] };
  return (await decide(effect, { ...context, policy: widened })) === 'allow'
    ? { kind: 'commands', prefixes }
    : undefined;
}

function inWords(allowance: Allowance): string {
  switch (allowance.kind) {
    case 'changes':
      return 'file changes in this chat';
    case 'tool':
      return `${allowance.name} in this chat`;
    case 'commands':
      return allowance.prefixes.map((prefix) => `\`${prefix}\``).join(' and ');
  }
}
