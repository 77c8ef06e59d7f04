// Every user of a machine can read a process's arguments, and a command's variables may hold a registry's password.
// So they travel in the environment, under names that mean nothing to the programs that start the command.

const SHELL_NAME = /^[A-Za-z_]\w*$/;

/** Gives each variable its own name back, and becomes the program in its arguments. For `bash -pc`. */
export const UNPACK = [
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell text.
  'for belay_name in "${!BELAY_SET_@}"; do belay_all+=("${!belay_name}"); unset "$belay_name"; done',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell text.
  'export "${belay_all[@]}" &>/dev/null',
  'exec /usr/bin/env -- "$@"',
].join('; ');

/** A name that a shell cannot set, such as npm's for a registry's token, steers nothing else and travels as it is. */
export const packed = (variables: Readonly<Record<string, string>>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(variables).map(([name, value], index) =>
      SHELL_NAME.test(name) ? [`BELAY_SET_${index}`, `${name}=${value}`] : [name, value],
    ),
  );
