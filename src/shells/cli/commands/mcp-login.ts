import { loginsOf, mcpServersFor } from '../../../agent/extensions.ts';
import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { surroundings } from '../../../config/host.ts';
import { withVariables } from '../../../config/mcp-servers.ts';
import { UsageError } from '../../../core/errors.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stderr, stdout } from '../../../stdio/screen.ts';
import { logIn } from '../../../tools/mcp/log-in.ts';

export async function mcpLogin(flags: Flags, name: string): Promise<number> {
  const around = surroundings(flags);
  const folder = projectFolder(flags.path);
  const servers = mcpServersFor(around, folder, loadConfig(around.places, folder, note), note);
  const { url, ...settings } = withVariables(servers[name] ?? {}, around.env);
  if (!url) {
    const remote = Object.keys(servers).filter((each) => servers[each]?.url);
    const advice = remote.length > 0 ? `Name one of ${remote.join(', ')}.` : 'Add it under "mcpServers", with a "url".';
    throw new UsageError(`There is no remote MCP server "${name}". ${advice}`);
  }
  await logIn({ ...settings, url }, loginsOf(around), (address) => {
    stderr.print('Open this address in a browser on this machine:');
    stderr.print(address);
  });
  if (flags.json) stdout.json({ server: name });
  else stdout.print(`Logged in to ${name}.`);
  return EXIT.done;
}
