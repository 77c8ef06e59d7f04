import { join } from 'node:path';
import { hashOf } from '../../src/core/hash.ts';
import { redactor } from '../../src/core/secrets.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { openToolbox } from '../../src/tools/toolbox.ts';
import { folder } from '../support/files.ts';

export const SEVEN = ['ls', 'read', 'grep', 'glob', 'write', 'edit', 'run'];
export const SECRET = 'dummy-secret-0123456789';

/** Commands run straight in the sandbox, with nothing that lasts from one to the next. */
const NO_BACKGROUND = { running: [], exec: (sandbox, command) => sandbox.exec(command), around: (call) => call() };

/** A toolbox on a new workspace with these files. */
export function workbench(files = {}, { root = folder(files), policy, ...rest } = {}) {
  const blobs = new Map();
  const context = {
    root,
    hidden: [],
    mounts: [{ path: root, writable: true }],
    sandbox: () => openSandbox('none', { hidden: [], env: process.env }),
    background: { open: async () => NO_BACKGROUND, opened() {} },
    policy: { autoAccept: 'sandbox', deniedCommands: [], unconfinedByChoice: true, ...policy },
    spool: join(folder(), 'spool'),
    blobs: {
      putBlob: async (content) => blobs.set(hashOf(content), content) && hashOf(content),
      getBlob: async (hash) => blobs.get(hash),
    },
    redact: redactor([SECRET]),
    outputLimit: 4000,
    ...rest,
  };
  const toolbox = openToolbox([...SEVEN, 'give_up', 'verdict', ...Object.keys(context.tools ?? {})], context);
  const callOf = (name, args) => ({ id: '1', name, arguments: typeof args === 'string' ? args : JSON.stringify(args) });
  const prepare = (name, args) => toolbox.prepare(callOf(name, args));
  return {
    root,
    context,
    blobs,
    prepare,
    call: async (name, args, signal = new AbortController().signal) => (await prepare(name, args)).execute(signal),
    salvage: (name, args) => toolbox.salvage(callOf(name, args)),
  };
}
