import { c } from './c/c.ts';
import { go } from './go/go.ts';
import { gradle } from './gradle/gradle.ts';
import { haskell } from './haskell/haskell.ts';
import { maven } from './maven/maven.ts';
import { node } from './node/node.ts';
import { lastResort } from './others/last-resort.ts';
import { others } from './others/others.ts';
import { python } from './python/python.ts';
import { rust } from './rust/rust.ts';
import type { Toolchain } from './toolchain.ts';

/** Every toolchain that a tree uses takes part in its receipt. Some leave a folder to an earlier one, so the order counts. */
export const TOOLCHAINS: readonly Toolchain[] = [node, python, go, rust, maven, gradle, haskell, others, c, lastResort];
