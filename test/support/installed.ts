// CI installs programs while the first tests run, and names a file that exists until it has finished.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

while (existsSync(process.env.VITEST_INSTALLING ?? '')) await sleep(200);
