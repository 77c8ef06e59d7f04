// What a project's config may say before it is trusted: only what narrows the agent's reach, or costs the user nothing.

interface Harmless {
  $schema?: string;
  showThinking?: boolean;
  deniedCommands?: string[];
  maxRounds?: number;
  secretFiles?: string[];
  extraInstructionFiles?: string[];
}

/** The default of `maxRounds`. A project may lower it, but to raise it is to spend the user's money. */
export const DEFAULT_MAX_ROUNDS = 100;

/** Any other key, a later one too, counts as a grant. */
export function harmlessPart(config: Harmless, user: Harmless = {}): Harmless {
  const { $schema, showThinking, deniedCommands, maxRounds, secretFiles, extraInstructionFiles } = config;
  const part: Harmless = {
    $schema,
    showThinking,
    deniedCommands,
    maxRounds: maxRounds && maxRounds <= (user.maxRounds ?? DEFAULT_MAX_ROUNDS) ? maxRounds : undefined,
    secretFiles: secretFiles?.filter((glob) => !glob.startsWith('!')),
    extraInstructionFiles: extraInstructionFiles?.filter((name) => /\.(md|mdc|markdown)$/i.test(name)),
  };
  return Object.fromEntries(Object.entries(part).filter(([, value]) => value !== undefined));
}
