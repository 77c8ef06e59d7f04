// What a check lacks around it: a service, a variable, a program or the network.
import type { Advice } from '../receipt.ts';
import type { Adviser } from './adviser.ts';

const REFUSED = /ECONNREFUSED|connection (to \S+ )?refused|connect call failed|can't connect to|could not connect to/i;
const LOCAL_PORT =
  /(?:localhost|127\.0\.0\.1|::1\]?|0\.0\.0\.0)(?::|["')\s,]+(?:\([\d.:]+\), )?(?:port[ =:]*)?)(\d{4,5})\b|\.s\.PGSQL\.(\d+)/g;
/** The system hands out ports from here up, so one of these was a test's own server. */
const FIRST_EPHEMERAL_PORT = 32_768;

interface Service {
  name: string;
  port: number;
  /** Recognises a client that does not name the port. */
  client?: RegExp;
  /** `user` goes in front of a program that refuses to run as root. */
  command(user: string): string;
  ready: string;
  env?: string[];
}

const SERVICES: Service[] = [
  {
    name: 'PostgreSQL',
    port: 5432,
    client: /\.s\.PGSQL\.5432/,
    command: (user) => `${user}initdb -U postgres "$SERVICE_DIR" && ${user}postgres -D "$SERVICE_DIR" -k ''`,
    ready: 'pg_isready',
    env: ['PGHOST=127.0.0.1', 'PGUSER=postgres'],
  },
  { name: 'Redis', port: 6379, command: () => 'redis-server --dir "$SERVICE_DIR"', ready: 'redis-cli ping' },
  {
    name: 'MongoDB',
    port: 27_017,
    command: () => 'mongod --dbpath "$SERVICE_DIR"',
    ready: "bash -c ': </dev/tcp/127.0.0.1/27017'",
  },
  {
    name: 'memcached',
    port: 11_211,
    command: (user) => `${user}memcached -l 127.0.0.1`,
    ready: "bash -c ': </dev/tcp/127.0.0.1/11211'",
  },
];

export const missingServices: Adviser = ({ text }, { isRoot }) => {
  const said = REFUSED.test(text) ? [...text.matchAll(LOCAL_PORT)].map(([, tcp, socket]) => Number(tcp ?? socket)) : [];
  const implied = SERVICES.filter(({ client }) => client?.test(text)).map(({ port }) => port);
  const mysql = /Can't connect to (MySQL )?server on '(localhost|127\.0\.0\.1)'/.test(text) ? [3306] : [];
  const ports = [...said, ...implied, ...mysql].filter((port) => port >= 1024 && port < FIRST_EPHEMERAL_PORT);
  return ports.map((port): Advice => {
    const service = SERVICES.find((each) => each.port === port);
    if (!service) {
      const fix = 'Let checks reach your own server there, or start one in `verify.services`.';
      return { kind: 'service', text: `A connection to port ${port} was refused. ${fix}`, verify: { ports: [port] } };
    }
    const { name, command, ready, env } = service;
    return {
      kind: 'service',
      text: `A connection to ${name} on port ${port} was refused. Checks do not see your own servers, and can start one.`,
      verify: { services: [{ command: command(isRoot ? 'unshare --user ' : ''), ready }], ...(env && { env }) },
    };
  });
};

const NAME = '["\'`]?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)["\'`]?';
const UNSET = [
  `raise KeyError\\(key\\)[^]{0,200}?KeyError: ${NAME}`,
  `key not found: ${NAME}`,
  `[Ss]et the ${NAME} environment variable`,
  `(?:[Mm]issing(?: required)? env(?:ironment)? ?(?:var(?:iable)?s?)?|[Ee]nvironment variable not found):? ${NAME}`,
  `${NAME}(?: env(?:ironment)? var(?:iable)?)? (?:is not set|not set|must be set)`,
  `[Ee]nv(?:ironment)? var(?:iable)? ${NAME} (?:is )?(?:missing|required|not defined|not found)`,
].map((pattern) => new RegExp(pattern, 'g'));

export const missingVariables: Adviser = ({ text }, { ci }) =>
  UNSET.flatMap((pattern) => [...text.matchAll(pattern)]).map(([, name = '']) => {
    const value = ci.flatMap(({ commands }) => commands).find(({ env }) => name in env)?.env[name];
    const source =
      value === undefined ? 'Checks get only those of your variables that the config names.' : 'CI sets it.';
    const entry = value === undefined ? name : `${name}=${value}`;
    return { kind: 'variable', text: `The variable ${name} is not set. ${source}`, verify: { env: [entry] } };
  });

const NOT_INSTALLED = [
  /^(?:\S*sh: (?:line )?(?:\d+: )?|\S+: (?:line )?\d+: )([\w.+-]+): (?:command )?not found/gm,
  /^g?make(?:\[\d+\])?: ([\w+-]+): (?:No such file or directory|Command not found)/gm,
  /exec: "([\w.+-]+)": executable file not found/g,
  /\bspawn(?:Sync)? ([\w.+-]+) ENOENT/g,
  /Cannot run program "([\w.+-]+)"/g,
  /env: [\u2018']?([\w.+-]+)[\u2019']?: No such file or directory/g,
];

export const missingPrograms: Adviser = ({ text }) =>
  NOT_INSTALLED.flatMap((pattern) => [...text.matchAll(pattern)]).map(([, program]) => ({
    kind: 'program',
    text: `The program \`${program}\` was not found. Install it and put it on PATH, or declare it as a dependency.`,
  }));

const NO_NETWORK =
  /EAI_AGAIN|getaddrinfo ENOTFOUND|Temporary failure in name resolution|UnknownHostException|Could not resolve host|dial tcp: lookup|failed to lookup address|[Nn]etwork is unreachable/;
const NO_DOCKER = /Cannot connect to the Docker daemon|valid Docker environment|working container runtime|docker\.sock/;

/** Neither comes with a config, since what a check may reach is for the user to weigh. */
export const missingNetwork: Adviser = ({ text }): Advice[] => {
  if (NO_DOCKER.test(text)) {
    const fix = 'Start what they need in `verify.services`, or leave those tests out with `verify.commands`.';
    return [{ kind: 'service', text: `Tests need a container engine, and checks do not see yours. ${fix}` }];
  }
  const fix = 'Download what they need in `verify.install`, or list the hosts in `allowedHosts`.';
  return NO_NETWORK.test(text)
    ? [{ kind: 'network', text: `A host could not be reached. Checks have no network. ${fix}` }]
    : [];
};
