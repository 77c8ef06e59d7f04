import { relative } from 'node:path';
import { awaitingTrust, grantTrust } from '../../agent/extensions.ts';
import type { Host } from '../../config/host.ts';
import { isShown } from '../../config/supplied.ts';
import { type Line, toned } from '../../stdio/screen.ts';

interface Person {
  say(lines: Line[]): void;
  confirm(question: string): Promise<boolean>;
}

/** Shows what a project supplies that is not trusted yet, and trusts exactly that if the person agrees. */
export async function offerTrust(host: Host, folder: string, person: Person): Promise<'none' | 'trusted' | 'declined'> {
  const files = awaitingTrust(host, folder);
  if (files.length === 0) return 'none';
  const commands = files.flatMap((file) => (file.kind === 'command' ? `/${file.name}` : []));
  person.say([
    [toned('warn', 'This project supplies files that can run commands or choose where your code is sent:')],
    ...(commands.length > 0 ? [[toned('strong', 'Command files: '), commands.join(' ')]] : []),
    ...files
      .filter(({ kind }) => kind !== 'command')
      .flatMap((file) => [
        [toned('strong', relative(folder, file.path)), toned('faint', ` (${file.kind})`)],
        ...(isShown(file) ? file.text.trim().split(/\r?\n/) : []).map((line) => [`  ${line}`]),
      ]),
  ]);
  if (!(await person.confirm('Trust them, until they change?'))) return 'declined';
  grantTrust(host, files);
  return 'trusted';
}
