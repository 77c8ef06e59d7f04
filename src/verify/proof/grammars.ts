import type { Language } from '../syntax/languages.ts';
import type { Grammar } from './grammar.ts';
import { cpp } from './languages/cpp.ts';
import { go } from './languages/go.ts';
import { java } from './languages/java.ts';
import { javascript } from './languages/javascript.ts';
import { python } from './languages/python.ts';
import { rust } from './languages/rust.ts';

export const GRAMMARS: Record<Language, Grammar> = { javascript, python, go, rust, java, cpp };
