import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Mount } from '../../core/sandbox.ts';
import { realPathOf } from '../paths.ts';
import { homesOf, type Layer, layerOver, viewOf } from '../view.ts';

/** The layers that a container lays over its image. Of the host it sees nothing else. */
export function containerView(mounts: readonly Mount[], hidden: readonly string[], env: NodeJS.ProcessEnv): Layer[] {
  const homes = homesOf(env);
  const host = ['/', ...homes, ...hidden].map((path): Layer => ({ kind: 'hidden', path: realPathOf(path) }));
  const view = viewOf(host, mounts, homes).filter(({ path }) => path !== '/');
  return view.filter(({ kind, path }) => kind !== 'read-only' || existsSync(path));
}

/** Differs once a path is another file, since a container goes on seeing the one that it was started with. */
export function keyOf(view: readonly Layer[]): string {
  const files = view.map(({ path }) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return JSON.stringify([view, files.map((stats) => `${stats?.dev}:${stats?.ino}`)]);
}

/** An engine takes this flag's value as a line of CSV. */
export function bind(source: string, target: string, writable = false): string[] {
  const fields = ['type=bind', `source=${source}`, `target=${target}`, ...(writable ? [] : ['readonly'])];
  return ['--mount', fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(',')];
}

/** The flags for a view. Hidden paths get empty covers, made in `folder`: podman would fill a tmpfs with what it covers. */
export function bindFlags(view: readonly Layer[], folder: string): string[] {
  const coverOf = (layer: Layer): string => join(folder, `cover-${view.indexOf(layer)}`);
  return view.flatMap((layer, index) => {
    const { path } = layer;
    // A cover is read-only, so the engine cannot make mount points in it.
    const under = layerOver(view.slice(0, index), path);
    if (under?.kind === 'hidden') createLike(path, join(coverOf(under), relative(under.path, path)));

    if (layer.kind === 'hidden') {
      if (layer.standIn) return bind(layer.standIn, path);
      // Left to the engine, a missing folder might be made by root.
      if (!existsSync(path)) mkdirSync(path, { recursive: true });
      createLike(path, coverOf(layer));
      return bind(coverOf(layer), path);
    }
    if (layer.kind !== 'link') return bind(path, path, layer.kind === 'writable');
    // A second name for a mount would get around the layers inside it.
    const isPlain = layerOver(view, layer.target)?.path === layer.target && !hasLayersInside(view, layer.target);
    return isPlain ? bind(layer.target, path, layerOver(view, layer.target)?.kind === 'writable') : [];
  });
}

const hasLayersInside = (view: readonly Layer[], folder: string): boolean =>
  view.some(({ path }) => path.startsWith(`${folder}/`));

/** An empty file or folder, whichever the original is. */
function createLike(original: string, path: string): void {
  const isFile = statSync(original, { throwIfNoEntry: false })?.isDirectory() === false;
  mkdirSync(isFile ? dirname(path) : path, { recursive: true });
  if (isFile) writeFileSync(path, '');
}
