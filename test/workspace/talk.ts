// A chat through pipes, in which a test makes the model's calls one at a time and does what it likes in between.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { calling, LAUNCHER, model, user } from '../support/belay.ts';
import { writeFiles } from '../support/files.ts';

export const GIT_USER = { '.gitconfig': '[user]\nname = Test User\nemail = user@example.invalid\n' };

export async function talk(cwd, config = {}) {
  const me = user({ autoAccept: 'sandbox', ...config });
  writeFiles(me.home, GIT_USER);
  let [next, deliver, child] = [];
  const server = await model(({ instructions, messages }) => {
    if (instructions.startsWith('You keep notes')) return { text: 'No notes.' };
    const call = next;
    next = undefined;
    if (call) return call;
    const since = messages.slice(messages.findLastIndex(({ text }) => text === 'Go on.') + 1);
    deliver(since.flatMap(({ role, text }) => (role === 'assistant' ? [] : text)).join('\n'));
    return { text: 'Finished.' };
  });

  const chat = {
    ...me,
    server,
    /** All that the person has been shown. */
    shown: '',
    start(...flags) {
      child = spawn(process.execPath, [LAUNCHER, ...server.flags, ...flags], { cwd, env: me.env });
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text) => {
          chat.shown += text;
          if (/Run it once more/.test(text)) chat.type('n');
        });
      }
    },
    type: (line) => child.stdin.write(`${line}\n`),
    /** Gives all that the model is told in the turn. `answers` are the person's, to the questions that come up. */
    call(name, args, ...answers) {
      next = calling(name, args);
      for (const line of ['Go on.', ...answers]) chat.type(line);
      return new Promise((resolve) => (deliver = resolve));
    },
    run: (command, ...answers) => chat.call('run', { command }, ...answers),
    async kill() {
      if (child.kill('SIGKILL')) await once(child, 'close');
    },
    async leave() {
      child.stdin.end();
      return (await once(child, 'close'))[0];
    },
  };
  chat.start();
  onTestFinished(chat.kill);
  return chat;
}
