// The context windows of hosted models, for servers that report none. The sizes are those of @pydantic/genai-prices,
// which is too slow to load before a first request and has no entry for a model that is newer than itself.

/** The first row that fits counts. A window that is too large costs one refused request, which leads to a compaction. */
const WINDOWS: readonly [model: RegExp, tokens: number][] = [
  [/claude-(\d|haiku-4|(opus|sonnet)-4(?![-.][6-9](?!\d)))/, 200_000],
  [/claude-[a-z]+-\d/, 1_000_000],
  [/^gpt-5[\d.]*-chat/, 128_000],
  [/^gpt-5(\.[1-3]|\.4-(mini|nano))?(-|$)/, 400_000],
  [/^gpt-(4\.1|5\.\d|6)/, 1_000_000],
  [/^gpt-(4o|4-turbo)/, 128_000],
  [/^gpt-oss/, 131_072],
  [/^o[134](-|$)/, 200_000],
  [/^gemini-[2-4]/, 1_000_000],
  [/^deepseek-(flash|v4)/, 1_000_000],
  [/^deepseek-v3\.[12]/, 128_000],
  [/^grok-(4(-1)?-fast)/, 2_000_000],
  [/^grok-4\.(3|20)/, 1_000_000],
  [/^grok-4\.[5-7]/, 500_000],
  [/^grok-(4(-|$)|code|build)/, 256_000],
  [/^grok-3/, 131_072],
];

/** Takes a name with a vendor or a path before it, as gateways have them. */
export function knownWindow(model: string): number | undefined {
  const name = model.toLowerCase().replace(/^.*\//, '');
  return WINDOWS.find(([pattern]) => pattern.test(name))?.[1];
}
