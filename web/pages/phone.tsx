import type { ReactNode } from 'react';
import { renderSVG } from 'uqr';
import { api, useQuery } from '../api.ts';
import { useCode } from '../shell/code.ts';
import { CopyButton } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Card, Loading, Notice, Page } from '../ui/surfaces.tsx';
import './phone.css';

export function Phone(): ReactNode {
  const { data, error } = useQuery(['phone'], () => api.phone.$get(), { poll: true });
  return (
    <Page title="Open on your phone" lead="The same tasks and approvals. The work goes on here, on this computer.">
      {!data ? (
        <Loading error={error} />
      ) : data.origin ? (
        <Address origin={data.origin} owner={data.owner} />
      ) : (
        <SetUp wasOn={Boolean(data.owner)} />
      )}
    </Page>
  );
}

function Address({ origin, owner }: { origin: string; owner: string | undefined }): ReactNode {
  const code = useCode('QR code');
  if (!code) return <Loading />;
  const url = `${origin}/?code=${code}`;
  return (
    <div className="panel phone">
      <img
        src={`data:image/svg+xml,${encodeURIComponent(renderSVG(url, { border: 4, ecc: 'M' }))}`}
        alt="QR code of the address"
      />
      <div className="stack">
        <h2>Scan this with the phone's camera</h2>
        <p className="row">
          <code className="as-typed">{origin}</code>
          <CopyButton text={url} label="Copy the address with its code" />
        </p>
        <p>
          Only devices that are signed in to Tailscale as <strong>{owner}</strong> get in. Each code works once, and for
          five minutes at most. This page always shows one that is good.
        </p>
        <p className="muted">
          Choose “Add to Home Screen” in the phone's browser to keep it as an app. Leave this computer awake.
        </p>
      </div>
    </div>
  );
}

const SetUp = ({ wasOn }: { wasOn: boolean }): ReactNode => (
  <>
    {wasOn && <Notice tone="warn">Tailscale Serve has stopped, so the phone cannot get in.</Notice>}
    <Card title="Only this computer can reach Belay" icon="lock">
      <p>Sign in to Tailscale with one account, here and on the phone. Then start Belay again, with:</p>
      <Code text="belay web --tailscale" />
    </Card>
  </>
);
