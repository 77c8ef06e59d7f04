import { Component, type ReactNode } from 'react';
import { Redirect, Route, Switch, useLocation } from 'wouter';
import { PAGES } from '../pages.ts';
import { InProject, useProjects, useTabProject } from '../project/project.tsx';
import { useRuns, WAITING } from '../run/run-list.tsx';
import { LinkButton } from '../ui/button.tsx';
import { Empty, Loading, Notice, Page, Problem } from '../ui/surfaces.tsx';
import { useCode } from './code.ts';
import { Sidebar } from './sidebar.tsx';
import './app.css';

export function App(): ReactNode {
  const { error } = useRuns(WAITING);
  const [location] = useLocation();
  if (error?.status === 401) return <Locked />;
  return (
    <div className="app">
      <Manifest />
      <a className="skip" href="#content">
        Skip to the content
      </a>
      <Sidebar />
      <main id="content">
        {error && !error.status && (
          <div className="offline">
            <Notice tone="warn">Belay is not answering. Your work is saved, and this page will reconnect.</Notice>
          </div>
        )}
        <Boundary location={location}>
          <Switch>
            {PAGES.map(({ path, page: Shown }) => (
              <Route<{ project?: string }> key={path} path={path}>
                {({ project }) =>
                  project ? (
                    <InProject id={project}>
                      <Shown />
                    </InProject>
                  ) : (
                    <Shown />
                  )
                }
              </Route>
            ))}
            <Route path="/" component={Start} />
            <Route component={NotFound} />
          </Switch>
        </Boundary>
      </main>
    </div>
  );
}

/** Only a phone comes in through HTTPS, and only there does an installed app need a code of its own. */
function Manifest(): ReactNode {
  const code = useCode(window.location.protocol === 'https:' ? 'home screen' : null) ?? '';
  return <link rel="manifest" href={`/entry/manifest?code=${code}`} />;
}

function Start(): ReactNode {
  const { data: projects, error } = useProjects();
  const project = useTabProject();
  if (!projects) return <Loading error={error} />;
  return <Redirect to={project ? `/projects/${project.id}` : '/projects'} replace />;
}

const Locked = (): ReactNode => (
  <main>
    <Page title="Belay">
      <Empty icon="lock" title="This browser has not been let in">
        Open the latest address that <code>belay web</code> has printed, or on a phone scan the QR code again. Each
        works once, and for five minutes. When you open one that is used up, Belay prints another.
      </Empty>
    </Page>
  </main>
);

const NotFound = (): ReactNode => (
  <Page title="No such page">
    <Empty
      icon="compass"
      title="This address leads nowhere"
      actions={<LinkButton href="/">Go to the start</LinkButton>}
    >
      Check it for a typing mistake.
    </Empty>
  </Page>
);

interface Fault {
  location?: string;
  error?: Error | undefined;
}

/** Keeps the sidebar when a page fails to render. React offers this only to a class. */
class Boundary extends Component<{ location: string; children: ReactNode }, Fault> {
  override state: Fault = {};

  static getDerivedStateFromError = (error: Error): Fault => ({ error });

  static getDerivedStateFromProps = ({ location }: { location: string }, state: Fault): Fault =>
    location === state.location ? state : { location, error: undefined };

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page could not be shown" lead="That is a fault in Belay. Your work is saved.">
        <Problem error={this.state.error} />
      </Page>
    );
  }
}
