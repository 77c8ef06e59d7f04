import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { awaitingTrust, grantTrust, openExtensions } from '../../../src/agent/extensions.ts';
import { loadConfig } from '../../../src/config/config.ts';
import { findPlaces } from '../../../src/config/places.ts';
import { folder } from '../../support/files.ts';
import { workbench } from '../../tools/workbench.ts';

/** The extensions of a user with these files beside their config, in a project, and a toolbox with their tools. */
export async function extended({ config = {}, mine = {}, root = folder(), env = {}, trusted = false, ...more } = {}) {
  const configFolder = folder({ 'config.json': config, ...mine });
  const places = findPlaces({ stateDir: more.state ?? folder(), config: join(configFolder, 'config.json') }, {});
  const around = { places, env, redact: (text) => text };
  if (trusted) grantTrust(around, awaitingTrust(around, root));
  const warnings = [];
  const warn = (text) => warnings.push(text);
  const extensions = await openExtensions(around, root, loadConfig(places, root, warn), warn);
  onTestFinished(() => extensions.close());
  const outside = await extensions.tools();
  const tools = Object.fromEntries(outside.map(({ name, tool }) => [name, tool]));
  const access = Object.fromEntries(outside.map(({ name, access }) => [name, access]));
  return { ...workbench({}, { root, tools, ...more.context }), extensions, around, warnings, tools, access };
}

/** A text as a Windows editor saves it. */
export const fromWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
