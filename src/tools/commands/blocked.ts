// Whether a command failed because it was confined.
import { basename } from 'node:path';
import { SAFE_PROGRAMS } from './programs.ts';
import { nodesOf, wordsOf } from './syntax.ts';

/** How programs say that there is no network, or that they may not write outside the workspace. */
const BLOCKED = new RegExp(
  [
    'read-only file system',
    'network is unreachable',
    'failure in name resolution',
    "could(n't| not) resolve (host|proxy)",
    'name or service not known',
    'failed to (lookup address|establish a new connection)',
    'dial (tcp|udp)',
    'UnknownHostException',
    '\\b(EROFS|EAI_AGAIN|ENOTFOUND|ENETUNREACH)\\b',
  ].join('|'),
  'i',
);
const FAR_ADDRESS = /^https?:\/\/(?!localhost\b|127\.|0\.0\.0\.0|\[::1\]|\$)/;
/** These print files, which may well hold those words. */
const PRINTS = /^(awk|sed|jq|less|more|xargs)$/;

/**
 * A line's status is that of its last command, so a pipe or a `;` hides the failure of any other. The words of an error
 * count all the same, unless every other command only prints files.
 */
export function wasBlocked(
  line: string,
  output: string,
  { failed, isOffline }: { failed: boolean; isOffline: boolean },
): boolean {
  const hasSigns = BLOCKED.test(output);
  if (hasSigns && failed) return true;
  if (!hasSigns && !(isOffline && /\b(curl|wget)\b/.test(line))) return false;
  const commands = (nodesOf(line) ?? []).flatMap((node) =>
    node.type === 'Command' ? [wordsOf(node).map(({ value }) => value)] : [],
  );
  const hidden = failed ? commands : commands.slice(0, -1);
  return hidden.some(([program = '', ...args]) => {
    // Told to be silent, they give no sign at all.
    if (isOffline && /^(curl|wget)$/.test(basename(program)))
      return args.some((argument) => FAR_ADDRESS.test(argument));
    return (
      hasSigns && !SAFE_PROGRAMS.has(program) && !SAFE_PROGRAMS.has(`${program} ${args[0]}`) && !PRINTS.test(program)
    );
  });
}
