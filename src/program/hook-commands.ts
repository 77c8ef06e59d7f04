// The commands that make Belay another agent's stop hook, and those that the agent then runs.
import type { Definition } from './definition.ts';
import { FLAGS, PROOF_FLAGS } from './flags.ts';

const TERMS = [FLAGS.verify, FLAGS.acceptAtStop, ...PROOF_FLAGS, FLAGS.sandbox];

export const HOOK_COMMANDS: Definition[] = [
  {
    within: 'hook',
    usage: 'install <agent>',
    summary: 'become the stop hook of claude, codex, cursor or gemini',
    flags: [FLAGS.user, FLAGS.hookPath, ...TERMS],
    load: async () => (await import('../shells/hook/install.ts')).install,
  },
  {
    within: 'hook',
    usage: 'uninstall <agent>',
    summary: "remove what `install` added to that agent's settings",
    flags: [FLAGS.user, FLAGS.hookPath],
    load: async () => (await import('../shells/hook/install.ts')).uninstall,
  },
  {
    within: 'hook',
    usage: 'start <agent>',
    summary: 'run by the agent: record the tree that its session begins with',
    flags: TERMS,
    load: async () => (await import('../shells/hook/main.ts')).start,
  },
  {
    within: 'hook',
    usage: 'stop <agent>',
    summary: 'run by the agent: judge its work, and perhaps send it back',
    flags: TERMS,
    load: async () => (await import('../shells/hook/main.ts')).stop,
  },
  {
    within: 'hook',
    usage: 'reload <agent>',
    summary: 'run by the agent: keep the hook when its settings change',
    load: async () => (await import('../shells/hook/main.ts')).reload,
  },
];
