import { saveCommands } from '../../config/save-config.ts';
import type { Answer, Question } from '../../core/events.ts';
import { Halt } from '../../core/run.ts';
import type { Sandbox } from '../../core/sandbox.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { ChatSettings, Settings } from '../../execution/settings.ts';
import type { Chat } from '../../tools/tool.ts';
import { requireSandbox } from '../../workspace/sandboxes.ts';
import { ASSISTANT } from './assistant.ts';

/** What one turn's calls may do because a person keeps the chat open. */
export function withPerson(live: LiveRun): Chat {
  const { run, host, observer } = live;
  const chat = (): ChatSettings => live.settings.chat as ChatSettings;
  const ask = (question: Question, call: string): Promise<Answer> =>
    run.gate(question, { key: `${ASSISTANT}/${call}` });

  async function configure(changes: Partial<Settings>): Promise<void> {
    await run.journal.append({ type: 'configured', settings: { ...live.settings, ...changes } });
  }

  /** The call has started, so it could not be taken up again after a wait. Unanswered, an offer lapses. */
  async function offer(question: Omit<Question, 'choices'>, call: string): Promise<boolean> {
    if (!observer.attend) return false;
    const answer = await ask({ ...question, choices: ['approve', 'deny'] }, call).catch((error) => {
      if (!(error instanceof Halt)) throw error;
    });
    return answer?.choice === 'approve';
  }

  const unconfined = (): Promise<Sandbox> => requireSandbox(host, { name: 'none' });

  return {
    ask,
    unconfined,
    registrySettings: async () => (await import('../../workspace/registry-settings.ts')).registrySettings(host),
    mode: () => chat().mode,
    switchMode: (mode) => configure({ chat: { ...chat(), mode } }),

    async allow(allowance) {
      const { policy } = live.settings;
      if (allowance.kind === 'changes') return configure({ policy: { ...policy, autoAccept: 'all' } });
      if (allowance.kind === 'tool') {
        return configure({ policy: { ...policy, allowedTools: [...(policy.allowedTools ?? []), allowance.name] } });
      }
      const extended = (list: string[]): string[] => [...list, ...allowance.prefixes];
      await saveCommands(host.places.configFile, 'safeCommands', extended);
      await configure({ policy: { ...policy, safeCommands: extended(policy.safeCommands) } });
    },

    async offerRerun(detail, call) {
      const title = 'The sandbox seems to have blocked this. Run it once more outside, with all of your rights';
      return (await offer({ kind: 'unconfined', title, detail }, call)) ? unconfined() : undefined;
    },

    offerSecretFiles: (detail, title, call) => offer({ kind: 'tool', title, detail }, call),
  };
}
