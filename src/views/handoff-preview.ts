// What importing a handoff file would do, and its wording.

/** What an import would do, or has done. */
export interface Preview {
  project: string;
  created: string;
  tasks: {
    /** Once it is imported. */
    id?: string;
    name: string;
    /** Its name here. */
    as: string;
    /** The gate that it waited at, unless it was done. */
    waitsFor: string | undefined;
    base: string;
    /** Nothing can be imported until the commit is fetched. */
    lacksBase: boolean;
    checks: string[];
  }[];
  /** `becomesCurrent` is only for a project that has no memory. */
  memory: { versions: number; unknown: number; becomesCurrent: boolean };
}

export function remarksOn({ name, as, waitsFor, base, lacksBase, checks }: Preview['tasks'][number]): string[] {
  return [
    waitsFor ? `It waits: ${waitsFor}` : 'It is finished.',
    as !== name && `Renamed, since this project has a task named "${name}".`,
    lacksBase && `This checkout lacks its base commit. Fetch \`${base}\` first.`,
    checks.length > 0 && `Its checks here are those of your config. The sender's were: ${checks.join('; ')}`,
  ].filter((remark) => remark !== false);
}

export function describeMemory({ versions, unknown, becomesCurrent }: Preview['memory']): string {
  if (versions === 0) return 'The file has no project memory.';
  const count = `Project memory has ${versions} version${versions === 1 ? '' : 's'}, ${unknown} of them new here.`;
  return `${count} ${becomesCurrent ? "The sender's current one becomes current." : 'Yours stays current.'}`;
}
