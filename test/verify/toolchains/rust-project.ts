// A small Rust project, and a registry on loopback that has a crate for it.
import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { hashOf } from '../../../src/core/hash.ts';
import { folder } from '../../support/files.ts';

export const cargoToml = (name, more = '') =>
  `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}\n`;
export const ADDS = '#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }';
export const sum = (body = 'a + b', tests = ADDS) =>
  `pub fn add(a: i32, b: i32) -> i32 { ${body} }\n\n#[cfg(test)]\nmod tests {\nuse super::*;\n${tests}\n}\n`;
export const LIB = 'mod sum;\npub use sum::add;\n';
export const SHOP = {
  'Cargo.toml': cargoToml('shop'),
  'src/lib.rs': LIB,
  'src/sum.rs': sum(),
  '.gitignore': 'target\n',
};

export const plus = (offset = 0) => `pub fn plus(a: i32, b: i32) -> i32 { a + b + ${offset} }\n`;
export const NEEDS_PLUS = '[dependencies]\nplus = "1"';

/** Returns the settings of a user who has it in place of crates.io, and each request with its token. */
export async function cargoRegistry({ isPrivate = false } = {}) {
  const cwd = folder({ 'plus-1.0.0/Cargo.toml': cargoToml('plus'), 'plus-1.0.0/src/lib.rs': plus() });
  const crate = execFileSync('tar', ['cz', 'plus-1.0.0'], { cwd });
  const asked = [];
  const server = createServer(({ url: path, headers }, response) => {
    asked.push(`${path} ${headers.authorization}`);
    const file = {
      '/config.json': JSON.stringify({ dl: `${url}crates`, 'auth-required': isPrivate }),
      '/pl/us/plus': JSON.stringify({ name: 'plus', vers: '1.0.0', deps: [], features: {}, cksum: hashOf(crate) }),
      '/crates/plus/1.0.0/download': crate,
    }[path];
    response.writeHead(file ? 200 : 404).end(file);
  });
  await new Promise((resolve) => server.unref().listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}/`;
  const config = `[source.crates-io]\nreplace-with = "our-mirror"\n[registries.our-mirror]\nindex = "sparse+${url}"\n`;
  const credentials = '[registries.our-mirror]\ntoken = "dummy-token"\n[registries.loose]\ntoken = "dummy-loose"\n';
  return { url, asked, env: { CARGO_HOME: folder({ 'config.toml': config, 'credentials.toml': credentials }) } };
}
