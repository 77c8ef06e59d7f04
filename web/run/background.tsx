// The commands that a run's agent has left running in this server.
import type { ReactNode } from 'react';
import type { BackgroundCommand } from '../../src/shells/server/api.ts';
import { api, resultOf, useAction, useQuery } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Code, visible } from '../ui/code.tsx';
import { Fold } from '../ui/fold.tsx';
import { Card, Problem, withCommands } from '../ui/surfaces.tsx';
import type { FollowedRun } from './use-run.ts';

const background = api.journals[':id'].background;

export function Background({ run: { view, entries } }: { run: FollowedRun }): ReactNode {
  const { id } = view;
  const count = (wanted: string): number => entries.filter(({ type }) => type === wanted).length;
  const [started, ended] = [count('background-started'), count('background-ended')];
  const key = started > ended ? ['background', id, started, ended] : null;
  const { data } = useQuery(key, () => background.$get({ param: { id } }), { poll: true, keep: true });
  if (!key || !data || data.running.length + data.ended.length === 0) return null;
  return (
    <Card title="In the background" icon="terminal">
      {data.running.map((command) => (
        <Running key={command.id} run={id} command={command} />
      ))}
      {data.ended.length > 0 && <p className="small muted as-typed">{withCommands(data.ended.join('\n'))}</p>}
    </Card>
  );
}

function Running({ run: id, command }: { run: string; command: BackgroundCommand }): ReactNode {
  const { run, busy, error } = useAction();
  const param = { id, job: String(command.id) };
  async function open(port: number): Promise<void> {
    const { address } = await resultOf(background[':job'].open.$post({ param, json: { port } }));
    window.open(address, '_blank', 'noopener,noreferrer');
  }
  return (
    <div className="stack-tight">
      <div className="row">
        <span className="grow clipped">
          <code title={command.line}>{visible(command.line)}</code>
        </span>
        {command.ports.map(({ port, address }) =>
          address ? (
            <a key={port} href={address} target="_blank" rel="noopener noreferrer" className="small">
              {address}
            </a>
          ) : (
            <Button key={port} icon="eye" disabled={busy} onClick={() => run(() => open(port))}>
              Open port {port}
            </Button>
          ),
        )}
        <Button
          look="quiet"
          icon="stop"
          aria-label={`Stop ${command.line}`}
          disabled={busy}
          onClick={() => run(() => resultOf(background[':job'].stop.$post({ param })))}
        >
          Stop
        </Button>
      </div>
      <Problem error={error} />
      {command.output && (
        <Fold summary={<span className="clipped">{visible(command.output.split('\n').at(-1) ?? '')}</span>}>
          <Code text={command.output} />
        </Fold>
      )}
    </div>
  );
}
