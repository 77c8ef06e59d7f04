// Finds the secret values in a variable, or in a file of settings whatever its format.
import { readFileSync, statSync } from 'node:fs';
import { unescape as percentDecoded } from 'node:querystring';

const SECRET_NAME =
  /(^|[_.:-])(key|pat|pass|auth|credentials)$|(^|[_.:-])secret[_.-]key|(apikey|token|secret|passw(or)?d|passphrase)$/i;

/** `NAME=value`, `name: value`, `"name": "value"` and `<name>value<`. */
const ASSIGNMENT = /([\w.:-]{1,100})["']?[ \t]*[=:>][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s<,]+))/g;
/** As `.netrc` has it, and an HTTP header. */
const AFTER_A_WORD = /\b(?:password|authorization: *(?:basic|bearer|token))[ \t]+([^\s"'=:][^\s"']*)/gi;
const LOGIN_IN_URL = /\b[a-z][a-z\d+]{1,20}:\/\/([^\s/:@"']*)(?::([^\s/"']*))?@/gi;
const PRIVATE_KEY = /BEGIN [A-Z ]*PRIVATE KEY-----(.*?)(?:-----END|$)/gs;
/** A user name this long is a token, as in `https://TOKEN@github.com`. */
const SHORTEST_TOKEN = 20;
const LARGEST_READ = 1024 * 1024;

/** The text of a small regular file. Anything else has none. */
export function smallText(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_READ ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

/** Whether a value has a long run of letters and digits, as a generated key has. */
export const looksGenerated = (value: string): boolean =>
  (value.match(/[a-z\d]{20,}/gi) ?? []).some((run) => /\d/.test(run) && /[a-z]/i.test(run));

/** The passwords and tokens in the URLs of a text, as written and as meant. */
export function loginsIn(text: string): string[] {
  const written = [...text.matchAll(LOGIN_IN_URL)].flatMap(([, user = '', password = '']) => [
    user.length >= SHORTEST_TOKEN ? user : '',
    password === 'x-oauth-basic' ? '' : password,
  ]);
  return written.filter(Boolean).flatMap((login) => [login, percentDecoded(login)]);
}

/** The values in a file of settings that are plainly secret. A reference to a variable is none. */
export function credentialsIn(text: string): string[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', ...values]) => {
    const value = values.join('');
    return isSecretName(name) ? value : [];
  });
  const found = [AFTER_A_WORD, PRIVATE_KEY].flatMap((pattern) => [...text.matchAll(pattern)].map(([, it = '']) => it));
  const values = [...assigned, ...found, ...loginsIn(text)];
  return values.filter((value) => value && !/^(\$\{|(true|false)$)/i.test(value));
}

/** A git config without the logins in its web addresses, and without the lines that hold any other credential. */
export const withoutCredentials = (text: string): string =>
  text
    .replace(/(https?:\/\/)[^\s/"']*@/gi, '$1')
    .split('\n')
    .filter((line) => line.trim().startsWith('[') || credentialsIn(line).length === 0)
    .join('\n');
