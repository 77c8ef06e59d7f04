import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { openHost } from '../../../config/host.ts';
import { confinementFrom } from '../../../config/sandbox-settings.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { interruptibly } from '../../../stdio/interruption.ts';
import { note, stderr, stdout, toned } from '../../../stdio/screen.ts';
import { withPrivateCopy } from '../../../workspace/private-copy.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';

const SHELL = ['bash', '--norc', '--noprofile'];

/** No words give a shell, one is a line for the shell, and several are a program with its arguments. */
function argvOf(words: readonly string[]): readonly string[] {
  if (words.length === 0) return SHELL;
  return words.length === 1 ? [...SHELL, '-c', ...words] : words;
}

export async function sandbox(flags: Flags & { repo?: string; keep?: boolean }, words: string[]): Promise<number> {
  const host = await openHost(flags);
  const source = flags.repo ? { repository: flags.repo } : { folder: projectFolder(flags.path) };
  // The config of the folder that the user is in says nothing about another repository.
  const config = loadConfig(host.places, source.folder ?? '/', note);
  const sandbox = await requireSandbox(host, confinementFrom(config, flags.sandbox));
  const onProgress = (text: string): void => stderr.print(toned('faint', host.redact(text)));
  const terminal = stdout.isTerminal && { TERM: host.env.TERM ?? 'xterm' };

  const visit = (signal: AbortSignal): Promise<number> => {
    const request = { source, keep: flags.keep, sandbox, settings: config.verify ?? {}, signal, onProgress };
    return withPrivateCopy(host, request, async ({ root, mounts, env }) => {
      if (words.length === 0) onProgress(`A copy of ${source.folder ?? source.repository}, in ${sandbox.identity}`);
      const exit = await sandbox.exec({
        argv: argvOf(words),
        cwd: root,
        mounts,
        env: { ...env, ...terminal, ...(words.length === 0 && { PS1: 'sandbox \\W\\$ ' }) },
        attached: true,
        timeoutMs: Number.POSITIVE_INFINITY,
        signal,
        onOutput: (chunk) => stderr.write(chunk.toString()),
      });
      if (flags.keep) stderr.print(`Kept ${root}`);
      return exit.kind === 'exited' ? exit.code : EXIT.interrupted;
    });
  };
  try {
    return await interruptibly((signal) =>
      visit(signal).catch((error: unknown) => (signal.aborted ? EXIT.interrupted : Promise.reject(error))),
    );
  } finally {
    await sandbox.close?.();
  }
}
