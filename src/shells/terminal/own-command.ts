import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { findSecretFiles } from '../../config/find-secret-files.ts';
import { looksSecret, valuesIn } from '../../config/secret-files.ts';
import { clip, oneLine } from '../../core/clip.ts';
import { PLACEHOLDER, redactor } from '../../core/secrets.ts';
import { launch } from '../../sandbox/launch.ts';
import { Capture } from '../../tools/capture.ts';
import type { Controller } from './controller.ts';

const KEPT_CHARACTERS = 16_000;

/** Runs `!text` in the user's own shell and environment, unconfined. The model sees it with their next message. */
export function runOwnCommand(controller: Controller, text: string): void {
  const { host, session } = controller;
  void controller.work(oneLine(text, 60), async (job) => {
    const capture = new Capture(join(host.places.state, 'spool', randomUUID()), host.redact);
    const command = {
      argv: [process.env.SHELL || 'bash', '-c', text],
      cwd: session.folder,
      mounts: [],
      timeoutMs: Number.POSITIVE_INFINITY,
      signal: job.signal,
      onOutput(chunk: Buffer): void {
        capture.add(chunk);
        job.label = oneLine(
          host
            .redact(String(chunk.subarray(-400)))
            .trim()
            .split('\n')
            .at(-1) || job.label,
          200,
        );
      },
    };
    const exit = await launch(command, { through: [], env: process.env as Record<string, string> });
    const { text: head, overflow } = capture.close();
    const secretFiles = await findSecretFiles(
      session.folder,
      await looksSecret(session.folder, session.settings.secretFiles),
    );
    const shown = redactor(secretFiles.flatMap(valuesIn))(head + (overflow?.tail ?? ''));
    if (shown.includes(PLACEHOLDER)) host.noteRedaction();
    const output = clip(host.redact(shown), KEPT_CHARACTERS);
    await session.append({
      type: 'ran',
      text,
      output,
      status: 'code' in exit ? `exit status ${exit.code}` : 'interrupted',
    });
  });
}
