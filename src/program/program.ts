import { Command } from 'commander';
import { description, version } from '../../package.json';
import type { Flags } from '../stdio/flags.ts';
import { type Definition, GROUPS } from './definition.ts';
import {
  CHAT_FLAGS,
  FLAGS,
  GLOBAL_FLAGS,
  MODEL_FLAGS,
  PROOF_FLAGS,
  REVIEW_FLAGS,
  RUN_FLAGS,
  WEB_FLAGS,
} from './flags.ts';
import { HOOK_COMMANDS } from './hook-commands.ts';
import { PROJECT_COMMANDS } from './project-commands.ts';

const TASK_FLAGS = [...PROOF_FLAGS, FLAGS.acceptInTask, FLAGS.attempts, FLAGS.proposeChecks];
const TURN_FLAGS = [FLAGS.verify, FLAGS.noVerify, ...PROOF_FLAGS];

/** Every command, under its heading in `belay --help`. */
const SECTIONS: Record<string, Definition[]> = {
  'Start here': [
    {
      usage: 'verify',
      summary: 'check your changes and print a receipt',
      flags: [
        FLAGS.base,
        FLAGS.against,
        FLAGS.trustBase,
        FLAGS.commit,
        FLAGS.replay,
        FLAGS.path,
        FLAGS.verify,
        FLAGS.mustPass,
        ...PROOF_FLAGS,
        FLAGS.accept,
        FLAGS.sandbox,
        FLAGS.markdown,
        FLAGS.junit,
        FLAGS.github,
        FLAGS.acceptLabel,
      ],
      load: async () => (await import('../shells/cli/commands/verify.ts')).verify,
    },
    ...HOOK_COMMANDS,
    {
      usage: 'setup',
      summary: 'choose a model and save the choice',
      flags: MODEL_FLAGS,
      load: async () => (await import('../shells/cli/commands/setup.ts')).setup,
    },
    {
      usage: 'run <task...>',
      summary: 'take a task to a patch or a pull request',
      flags: [FLAGS.path, FLAGS.repo, FLAGS.verify, FLAGS.mustPass, ...TASK_FLAGS, FLAGS.queue, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/run.ts')).run,
    },
    {
      usage: 'chat',
      summary: 'chat in this folder, as `belay` alone does',
      flags: [...CHAT_FLAGS, FLAGS.autoAccept, ...TURN_FLAGS, ...RUN_FLAGS],
      load: async () => (await import('../shells/terminal/main.ts')).chat,
    },
  ],
  'Follow and finish a run': [
    {
      usage: 'list',
      summary: 'list the runs, newest first',
      flags: [FLAGS.search, FLAGS.limit, FLAGS.all],
      load: async () => (await import('../shells/cli/commands/list.ts')).list,
    },
    {
      usage: 'status <id>',
      summary: 'show where a run stands',
      load: async () => (await import('../shells/cli/commands/status.ts')).status,
    },
    {
      usage: 'diff <id>',
      summary: "print a task's change as a patch",
      load: async () => (await import('../shells/cli/commands/diff.ts')).diff,
    },
    {
      usage: 'approve <id>',
      summary: "apply a task's patch, or approve what it asks",
      flags: [FLAGS.gate, FLAGS.yes, FLAGS.onto, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/answer.ts')).approve,
    },
    {
      usage: 'deny <id> [reason...]',
      summary: 'refuse what a run asks, and go on',
      flags: [FLAGS.gate, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/answer.ts')).deny,
    },
    {
      usage: 'answer <id> <choice> [text...]',
      summary: 'answer the question that a run waits on',
      flags: [FLAGS.gate, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/answer.ts')).answerWith,
    },
    {
      usage: 'resume <id>',
      alias: 'execute',
      summary: 'go on with a run that has stopped',
      flags: [FLAGS.message, FLAGS.verify, ...TASK_FLAGS, FLAGS.autoAccept, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/resume.ts')).resume,
    },
    {
      usage: 'discard <id>',
      summary: 'put a task away without applying it',
      load: async () => (await import('../shells/cli/commands/discard.ts')).discardTask,
    },
    {
      usage: 'cancel <id>',
      summary: 'end a run for good',
      load: async () => (await import('../shells/cli/commands/cancel.ts')).cancelRun,
    },
    {
      usage: 'export <id>',
      summary: 'print a run as JSON lines, or as Markdown',
      flags: [FLAGS.markdown],
      load: async () => (await import('../shells/cli/commands/export.ts')).exportRun,
    },
  ],
  'Other ways to work': [
    {
      usage: 'demo',
      summary: 'watch a small task, with no model needed',
      flags: [FLAGS.web, FLAGS.port, ...RUN_FLAGS],
      load: async () => async (flags: Flags & { web?: boolean }) =>
        (await (flags.web ? import('../shells/server/demo.ts') : import('../shells/cli/commands/demo.ts'))).demo(flags),
    },
    {
      usage: 'ask [prompt...]',
      summary: 'get one answer; the prompt may be piped',
      flags: [FLAGS.autoAccept, ...TURN_FLAGS, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/ask.ts')).ask,
    },
    {
      usage: 'review <revision|url>',
      summary: 'review a branch, a commit or a pull request',
      flags: [...REVIEW_FLAGS, FLAGS.path, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/review.ts')).review,
    },
    {
      usage: 'issue <number>',
      summary: 'take a labelled GitHub issue to a pull request',
      flags: [FLAGS.repo, FLAGS.force, FLAGS.verify, ...TASK_FLAGS, FLAGS.queue, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/issue.ts')).issue,
    },
    {
      usage: 'daemon',
      summary: 'work on labelled issues and queued runs',
      flags: [FLAGS.concurrency, FLAGS.dryRun, FLAGS.once, ...TASK_FLAGS, ...RUN_FLAGS],
      load: async () => (await import('../shells/daemon/main.ts')).daemon,
    },
    {
      usage: 'acp',
      summary: 'serve an editor over the Agent Client Protocol',
      flags: [FLAGS.autoAccept, ...TURN_FLAGS, ...RUN_FLAGS],
      load: async () => (await import('../shells/acp/main.ts')).acp,
    },
  ],
  'The web workspace': [
    {
      usage: 'web',
      summary: 'serve the web app, and print its address',
      flags: [...WEB_FLAGS, ...PROOF_FLAGS, ...RUN_FLAGS],
      load: async () => (await import('../shells/server/main.ts')).web,
    },
    ...PROJECT_COMMANDS,
  ],
  'Build your own harness': [
    {
      within: 'spec',
      usage: 'check <file>',
      summary: 'say whether a spec is valid and can be honoured here',
      flags: [FLAGS.folder, FLAGS.sandbox],
      load: async () => (await import('../shells/cli/commands/spec.ts')).check,
    },
    {
      within: 'spec',
      usage: 'run <file> <prompt...>',
      summary: 'run the harness that a spec describes, in this folder',
      flags: [FLAGS.folder, ...RUN_FLAGS],
      load: async () => (await import('../shells/cli/commands/spec.ts')).run,
    },
    {
      within: 'spec',
      usage: 'export <file>',
      summary: 'print a spec as a blueprint, or for TrueForge',
      flags: [FLAGS.target],
      load: async () => (await import('../shells/cli/commands/spec.ts')).exportSpec,
    },
    {
      usage: 'new <folder>',
      summary: 'create a project with a harness of your own',
      load: async () => (await import('../shells/cli/commands/plant.ts')).newProject,
    },
    {
      usage: 'add <shell>',
      summary: 'add a daemon, script or repl to that project',
      load: async () => (await import('../shells/cli/commands/plant.ts')).addShell,
    },
  ],
  'Set up and look after Belay': [
    {
      usage: 'doctor',
      summary: 'check that Belay can work here',
      flags: [FLAGS.tryModel, FLAGS.sandbox, ...MODEL_FLAGS],
      load: async () => (await import('../shells/cli/commands/doctor.ts')).doctor,
    },
    {
      usage: 'models',
      summary: "list each backend's models",
      flags: MODEL_FLAGS,
      load: async () => (await import('../shells/cli/commands/models.ts')).models,
    },
    {
      usage: 'spike <backend>',
      summary: 'send a backend or a preset one small request',
      flags: [FLAGS.tryModel, ...MODEL_FLAGS],
      load: async () => (await import('../shells/cli/commands/spike.ts')).spike,
    },
    {
      usage: 'trust',
      summary: "trust a project's config and extensions",
      flags: [FLAGS.path],
      load: async () => (await import('../shells/cli/commands/trust.ts')).trust,
    },
    {
      usage: 'sandbox [command...]',
      summary: 'run a shell or a command where an agent would',
      flags: [FLAGS.path, FLAGS.repo, FLAGS.keep, FLAGS.sandbox],
      load: async () => (await import('../shells/cli/commands/sandbox.ts')).sandbox,
    },
    {
      usage: 'build-image',
      summary: 'build the image of the container sandbox',
      flags: [FLAGS.force, FLAGS.sandbox],
      load: async () => (await import('../shells/cli/commands/build-image.ts')).buildImage,
    },
    {
      usage: 'mcp-login <server>',
      summary: 'log in to a remote MCP server',
      flags: [FLAGS.path],
      load: async () => (await import('../shells/cli/commands/mcp-login.ts')).mcpLogin,
    },
    {
      usage: 'import [files...]',
      summary: "import another harness's settings and chats",
      flags: [FLAGS.path],
      load: async () => (await import('../shells/cli/commands/import.ts')).importFrom,
    },
    {
      usage: 'completion <shell>',
      summary: 'print completions for bash, zsh or fish',
      load: async () => async (_, shell) => (await import('./completion.ts')).completion(program(), shell),
    },
    {
      usage: 'gc',
      summary: 'free old caches, workspaces and tool output',
      flags: [FLAGS.days, FLAGS.rebuildList],
      load: async () => (await import('../shells/cli/commands/gc.ts')).gc,
    },
    {
      usage: 'migrate',
      summary: 'move the SQLite store to PostgreSQL',
      load: async () => (await import('../shells/cli/commands/migrate.ts')).migrate,
    },
    {
      usage: 'self <action>',
      summary: 'update, uninstall, doctor or version',
      flags: [FLAGS.purge, FLAGS.sandbox, ...MODEL_FLAGS],
      load: async () => (await import('../shells/cli/commands/self.ts')).self,
    },
  ],
};

/** Given the words of a command line, it leaves out the commands and flags that those cannot mean, to start sooner. */
export function program(words?: readonly string[]): Command {
  const belay = new Command('belay')
    .description(description)
    .version(version)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: nameAndArguments })
    .showHelpAfterError('See --help.')
    .addHelpText(
      'after',
      '\nNew here? `belay demo` runs a small task and needs no model.\n`belay COMMAND --help` lists the flags of a command. Those of `chat`, such as -c\nand -p, also work with `belay` alone.',
    )
    .exitOverride();
  for (const flag of GLOBAL_FLAGS) belay.addOption(flag);

  const group = (name: keyof typeof GROUPS): Command =>
    belay.commands.find((each) => each.name() === name) ?? belay.command(name).description(GROUPS[name]);

  const add = ({ usage, within, alias, summary, flags = [], load }: Definition): void => {
    const command = (within ? group(within) : belay)
      .command(usage, { isDefault: usage === 'chat' })
      .description(summary);
    if (usage === 'chat') refuseStrayWords(command);
    if (alias) command.alias(alias);
    const mayRun = usage === 'chat' || !words || words.some((word) => word === command.name() || word === alias);
    if (mayRun) for (const flag of flags) command.addOption(flag);
    command.action(async () => {
      const action = await load();
      process.exitCode = await action(command.optsWithGlobals() as never, ...(command.processedArgs as never[]));
    });
  };

  const isFirstWord = ({ within, usage }: Definition): boolean => (within ?? usage.split(' ')[0]) === words?.[0];
  const named = Object.values(SECTIONS).flat().filter(isFirstWord);
  for (const [heading, definitions] of Object.entries(SECTIONS)) {
    belay.commandsGroup(`${heading}:`);
    definitions.filter((each) => named.length === 0 || named.includes(each)).forEach(add);
  }
  return belay.helpCommand('help [command]', "list a command's flags");
}

/** Leaves out "[options]", which nearly every command has, so that the list fits a narrow terminal. */
function nameAndArguments(command: Command): string {
  return `${command.name()} ${command.usage().replace(/\[options\] ?/, '')}`.trim();
}

/** The default command also gets any word that names no command. */
function refuseStrayWords(command: Command): void {
  command.allowExcessArguments().hook('preAction', ({ args: [word] }) => {
    if (word !== undefined) command.error(`error: unknown command '${word}'. To begin a chat with a message, use -p.`);
  });
}
