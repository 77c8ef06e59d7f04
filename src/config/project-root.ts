// Which project a person means when they start a task somewhere inside a checkout.
import { join, relative } from 'node:path';
import picomatch from 'picomatch';
import { namesIn, upwardsFrom } from './folders.ts';
import { readText } from './text-file.ts';

const MANIFESTS = `package.json deno.json{,c} pyproject.toml setup.{py,cfg} Pipfile go.{mod,work} Cargo.toml pom.xml
  {build,settings}.gradle{,.kts} *.cabal cabal.project Gemfile composer.json mix.exs *.sln Package.swift .belay`;

const isManifest = picomatch(MANIFESTS.split(/\s+/), { dot: true });

/** Manifests that gather the packages below them into one build, each with how it says so. */
const WORKSPACES: { file: string; says: RegExp; member: RegExp }[] = [
  { file: 'package.json', says: /"workspaces"\s*:/, member: /^package\.json$/ },
  { file: 'pnpm-workspace.yaml', says: /^packages:/m, member: /^package\.json$/ },
  { file: 'pyproject.toml', says: /^\[tool\.uv\.workspace\]/m, member: /^pyproject\.toml$/ },
  { file: 'go.work', says: /^use\b/m, member: /^go\.mod$/ },
  { file: 'Cargo.toml', says: /^\[workspace[\].]/m, member: /^Cargo\.toml$/ },
  { file: 'pom.xml', says: /<modules>/, member: /^pom\.xml$/ },
  { file: 'settings.gradle', says: /include/, member: /^build\.gradle/ },
  { file: 'settings.gradle.kts', says: /include/, member: /^build\.gradle/ },
  { file: 'cabal.project', says: /^packages:/m, member: /\.cabal$/ },
];

/**
 * The nearest folder with a manifest, from `folder` up to the top of its checkout, or else that top. A package in a
 * workspace cannot be installed or built alone, so it gives the workspace's folder.
 */
export function projectRootOf(folder: string, top: string): string {
  const upwards = upwardsFrom(folder).filter((each) => !relative(top, each).startsWith('..'));
  const nearest = upwards.find((each) => namesIn(each).some((name) => isManifest(name)));
  if (!nearest) return top;
  const kinds = WORKSPACES.filter(({ member }) => namesIn(nearest).some((name) => member.test(name)));
  const gathers = (each: string): boolean =>
    kinds.some(({ file, says }) => says.test(readText(join(each, file)) ?? ''));
  return upwards.slice(upwards.indexOf(nearest)).find(gathers) ?? nearest;
}
