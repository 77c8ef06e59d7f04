import type { Host } from '../../config/host.ts';
import type { Status } from '../../core/status.ts';
import { note } from '../../stdio/screen.ts';

/** Tells of a stop as the daemon would. A run with nobody to tell loads nothing for it. */
export async function announceStop(host: Host, status: Status): Promise<void> {
  const { workflow } = status.created;
  if (workflow !== 'delivery' && !(workflow === 'ticket' && host.env.NTFY_URL)) return;
  const { announce } = await import('../../runs/announce.ts');
  const { openGitHub } = await import('../../services/github/client.ts');
  await announce({ host, github: () => openGitHub(host), warn: (text) => note(host.redact(text)) }, status);
}
