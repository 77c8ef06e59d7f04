import { expect, it } from 'vitest';
import { parseMcpServers } from '../../src/project/mcp-servers.ts';

it.each([
  [600_000, 600],
  [300, 300],
  [1e9, 86_400],
])('reads a timeout of %i in .mcp.json as %i seconds', (timeout, seconds) => {
  const text = JSON.stringify({ mcpServers: { slow: { command: 'slow', timeout } } });
  expect(parseMcpServers({ path: '.mcp.json', text }).slow.timeout).toBe(seconds);
});
