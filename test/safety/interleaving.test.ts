// A person edits a folder at any moment while an agent writes, and its work is undone, denied or approved. Owners are
// killed in between. VITEST_SEEDS=50 tries more orders than `npm test` does.

import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { STAGES } from '../../src/config/choices.ts';
import { loadConfig } from '../../src/config/config.ts';
import { workspaceFolder } from '../../src/config/state-folder.ts';
import { answerGate } from '../../src/core/control.ts';
import { findRun } from '../../src/core/find.ts';
import { execute } from '../../src/execution/execute.ts';
import { newSettings } from '../../src/execution/settings.ts';
import { usualChat } from '../../src/runs/chats.ts';
import { enqueue } from '../../src/runs/create.ts';
import { editPrevious } from '../../src/runs/requests.ts';
import { workflowNamed } from '../../src/workflows/workflows.ts';
import { FINISH, verdict, writing } from '../shells/cli/shop.ts';
import { calling } from '../support/belay.ts';
import { contents } from '../support/files.ts';
import { entriesOfType } from '../support/store.ts';
import { checkout, workspace } from '../workflows/phased/driver.ts';

const SEEDS = Array.from({ length: Number(process.env.VITEST_SEEDS ?? 1) }, (_, at) => at + 1);
const FILES = { a: 'top\n1\n2\n3\n4\n', b: 'top\n1\n2\n3\n4\n', c: 'top\n1\n2\n3\n4\n' };
const quiet = () => {};

/** Keeps all that it has read of a file, as an honest model does. Its work is over after a few calls. */
function agent(dice, beforeReply) {
  let count = 0;
  return ({ messages, tools }) => {
    const [last, asked] = [messages.at(-1), messages.at(-2)?.calls?.[0]];
    const justRead = last.role === 'tool' && asked?.name === 'read' ? JSON.parse(asked.arguments).path : undefined;
    beforeReply(justRead);
    if (tools.includes('verdict')) return verdict(true);
    if (!tools.includes('write')) return FINISH;
    const [path, line] = [dice.pick(['a', 'b', 'c']), `agent ${++count}`];
    if (justRead) return writing(justRead, `${line}\n${last.text.replace(/^ *\d+\t/gm, '')}`);
    if (last.role === 'tool' && dice.chance(0.45)) {
      return tools.includes('request_permission') ? calling('request_permission', { reason: line }) : FINISH;
    }
    if (dice.chance(0.35)) return calling('read', { path });
    return dice.pick([
      calling('edit', { path, old_str: 'top', new_str: `${line}\ntop` }),
      calling('run', { command: `echo ${line} >> ${path}` }),
      calling('run', { command: `sh -c 'echo ${line} >> ${path}'` }),
      writing(`new-${count}`, line),
    ]);
  };
}

async function world(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 5000 }).values();
  const dice = {
    chance: (odds) => numbers.next().value < odds * 1e6,
    pick: (options) => options[numbers.next().value % options.length],
  };
  const root = checkout(FILES);
  /** What the person has written. A line is `theirs` for certain unless a call was under way, or they gave it up. */
  const lines = [];
  const now = { folder: undefined, isInCall: false, appendsLeft: Number.POSITIVE_INFINITY, kills: 0 };

  function mayEdit(odds, path = dice.pick(['a', 'b', 'c', `own-${lines.length}`])) {
    if (!now.folder || !dice.chance(odds)) return;
    const text = `person ${lines.length}.`;
    appendFileSync(join(now.folder, path), `${text}\n`);
    lines.push({ text, isCertain: !now.isInCall });
  }

  const space = await workspace(
    root,
    agent(dice, (justRead) => mayEdit(justRead ? 0.7 : 0.4, justRead)),
  );
  space.me.configure({ sandbox: 'none', verify: { commands: ['true'] } });
  const real = space.host.store;
  function append(run, event, guard) {
    if (!guard?.claim) return real.append(run, event, guard);
    if (event.type === 'changing' || event.type === 'checkpoint') now.isInCall = true;
    mayEdit(now.isInCall ? 0.3 : 0.06);
    if (--now.appendsLeft < 0) throw new Error('Killed.');
    if (event.type === 'changed' || event.type === 'stopped') now.isInCall = false;
    return real.append(run, event, guard);
  }
  const dying = { append, isAlive: async () => false };
  const store = new Proxy(real, { get: (_, name) => dying[name] ?? real[name]?.bind(real) });
  const host = { ...space.host, store };

  async function check() {
    const notices = (await entriesOfType(real, 'notice')).map(({ text }) => /^Copies .* are in (.*)$/.exec(text)?.[1]);
    const textIn = (folder) => Object.values(contents(folder)).join('');
    const [here, copies] = [textIn(now.folder), notices.filter(Boolean).map(textIn).join('')];
    const lost = lines.filter(({ text, isCertain }) => !here.includes(text) && (isCertain || !copies.includes(text)));
    expect(lost).toEqual([]);
  }

  /** Executes a run once, and gives its status, or nothing if its owner was killed. */
  async function attempt(id, odds) {
    const { created } = (await findRun(store, id)).status;
    const observer = { onEntry: quiet, onText: quiet, onProgress: quiet, onWarning: quiet };
    const execution = { created, workflow: await workflowNamed(created.workflow), observer };
    now.appendsLeft = dice.chance(odds) ? dice.pick([1, 2, 3, 4, 5, 6, 7, 9, 12]) : Number.POSITIVE_INFINITY;
    await execute(host, { ...execution, signal: new AbortController().signal }).catch((error) => {
      if (error.message !== 'Killed.') throw error;
    });
    now.kills += Number(now.appendsLeft < 0);
    mayEdit(0.5);
    if (now.folder) await check();
    return now.appendsLeft < 0 ? undefined : (await findRun(store, id)).status;
  }

  /** Takes a run to its next rest or gate, through kills and the questions about taking work back. */
  async function go(id, onKill = quiet) {
    for (;;) {
      const status = await attempt(id, 0.4);
      if (!status) await onKill();
      else if (status.gate?.kind === 'take-back') {
        const choice = dice.pick(['approve', 'deny']);
        if (choice === 'approve') for (const line of lines) line.isCertain = false;
        await answerGate(store, id, { gate: status.gate.id, choice });
      } else if (!/^Nothing was taken back/.test(status.reason)) return status;
    }
  }

  const config = loadConfig(host.places, root, quiet);
  const flags = { ...space.launch.flags, autoAccept: 'sandbox' };
  const settings = (stages) => newSettings(stages, { flags, config, env: {}, note: quiet });
  const count = async (type) => (await entriesOfType(real, type)).length;
  return { ...space, host, root, dice, lines, now, go, settings, count, mayEdit };
}

it.each(SEEDS)("keeps a person's edits through a chat's writes and undos, seed %i", async (seed) => {
  const { host, root, dice, now, go, settings, count, lines } = await world(seed);
  const chat = { ...(await settings(['chat'])), chat: usualChat({}) };
  const id = await enqueue(host, { workflow: 'chat', text: '', input: { folder: root }, settings: chat });
  now.folder = root;
  for (let round = 0; round < 5; round++) {
    await host.store.append(id, { type: 'message', text: 'Go on.' });
    expect((await go(id)).state).toBe('done');
    const turns = (await host.store.read(id)).filter(({ type }) => type === 'prompted');
    const { turn } = dice.chance(0.8) ? turns.at(-1) : dice.pick(turns);
    await host.store.append(id, { type: 'rewind', turn, text: '', keepFiles: false });
    expect((await go(id)).state).toBe('done');
  }
  expect(Math.min(lines.length, now.kills, await count('rewound'))).toBeGreaterThan(0);
});

it.each(SEEDS)("keeps a person's edits in a worktree through denials and edited messages, seed %i", async (seed) => {
  const { host, dice, now, go, start, lines } = await world(seed);
  const { id } = await (await start({ kind: 'explore' })).answer('exploration', 'other');
  now.folder = workspaceFolder(host, id);
  const mayEditMessage = () => dice.chance(0.5) && editPrevious(host, id, 'Otherwise.').catch(quiet);
  const CHOICES = { 'next-step': 'implement', permission: 'deny', blocked: 'repair' };
  let { status } = await findRun(host.store, id);
  for (let round = 0; round < 4; round++) {
    await answerGate(host.store, id, { gate: status.gate.id, choice: CHOICES[status.gate.kind] });
    status = await go(id, mayEditMessage);
  }
  const steps = (await host.store.read(id)).filter(({ type }) => type === 'step-finished');
  expect([lines.length > 0, steps.some(({ step }) => step.startsWith('restore#'))]).toEqual([true, true]);
});

it.each(SEEDS)("keeps a person's edits through approvals of two patches, seed %i", async (seed) => {
  const { host, root, now, go, settings, mayEdit } = await world(seed);
  const tasks = [];
  for (const task of ['One.', 'Two.']) {
    const input = { task, folder: root, mustPass: [] };
    tasks.push(
      await go(await enqueue(host, { workflow: 'ticket', text: task, input, settings: await settings(STAGES) })),
    );
  }
  now.folder = root;
  for (const path of Object.keys(FILES)) mayEdit(0.9, path);
  const outcomes = [];
  for (const { id, result } of tasks.filter(({ state }) => state === 'done')) {
    await host.store.append(id, { type: 'approved', tree: result.patch.to });
    const { applied, conflicts } = (await go(id)).result;
    outcomes.push(applied ?? conflicts.length > 0);
  }
  expect(outcomes).toContain(true);
});
