/**
 * Variables that only say how a program should report or which settings it should use. None names a program, a file, a
 * search path or an option, as PATH, NODE_OPTIONS, LD_PRELOAD, CC, PAGER, MAKEFLAGS and most others can.
 */
const HARMLESS_NAMES = new Set(
  `CI DEBUG VERBOSE V QUIET LOG_LEVEL NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLUMNS LINES TZ LANG LC_ALL LC_COLLATE
  LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME PORT NODE_ENV NODE_DEBUG NODE_NO_WARNINGS RAILS_ENV RACK_ENV MIX_ENV APP_ENV
  RUST_BACKTRACE RUST_LOG RUST_TEST_THREADS CARGO_TERM_COLOR CARGO_INCREMENTAL CGO_ENABLED GOMAXPROCS GOTRACEBACK
  PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONUTF8 OMP_NUM_THREADS SEED`.split(/\s+/),
);

/** Make and scripts paste a value into command lines, so it must be one plain word, and no option or path. */
const PLAIN_VALUE = /^(\w[\w.,:=*-]*|\*)?$/;
const TIME_ZONE = /^[A-Z][A-Za-z]+(\/[A-Z][\w+-]*)+$/;

/** Whether `NAME=value`, as it is written, leaves the same programs to run. */
export function isHarmless(assignment: string): boolean {
  const [, name = '', , value = ''] = /^(\w+)=(['"]?)(.*)\2$/.exec(assignment) ?? [];
  return HARMLESS_NAMES.has(name) && (PLAIN_VALUE.test(value) || (name === 'TZ' && TIME_ZONE.test(value)));
}
