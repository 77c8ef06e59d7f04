import { type ReactNode, useLayoutEffect, useState, useSyncExternalStore } from 'react';
import { Link, useLocation } from 'wouter';
import { PAGES, type PageEntry } from '../pages.ts';
import { useTabProject } from '../project/project.tsx';
import { useRuns, WAITING } from '../run/run-list.tsx';
import { usePreference } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge } from '../ui/surfaces.tsx';
import { ProjectMenu } from './project-menu.tsx';
import './sidebar.css';

/** As many runs as the server lists unless it is asked for more. */
const MOST_COUNTED = 100;

/** On a phone it is a bar with a menu, which closes once a link is followed. */
export function Sidebar(): ReactNode {
  const [location] = useLocation();
  const project = useTabProject();
  const [openAt, setOpenAt] = useState<string>();
  const isOpen = openAt === location;
  if (openAt && !isOpen) setOpenAt(undefined);
  return (
    <aside className="sidebar" data-open={isOpen}>
      <div className="sidebar-top">
        <Link href="/" className="brand">
          <img src="/assets/icon.svg" alt="" width={24} height={24} /> Belay
        </Link>
        <WaitingCount />
        <ThemeButton />
        <span className="sidebar-toggle">
          <Button
            look="quiet"
            icon={isOpen ? 'close' : 'menu'}
            aria-label="Menu"
            aria-expanded={isOpen}
            onClick={() => setOpenAt(isOpen ? undefined : location)}
          />
        </span>
      </div>
      <nav aria-label="Belay">
        <Links group="top" />
        {project && (
          <ProjectMenu project={project}>
            <Links group="project" project={project.id} />
          </ProjectMenu>
        )}
        <div className="grow" />
        <Links group="bottom" />
      </nav>
    </aside>
  );
}

const useWaiting = (): string | undefined => {
  const count = useRuns(WAITING).data?.length;
  return count ? `${count}${count >= MOST_COUNTED ? '+' : ''}` : undefined;
};

/** On a phone the menu hides the links, so the bar shows the count itself. */
function WaitingCount(): ReactNode {
  const waiting = useWaiting();
  return (
    waiting && (
      <Link href="/waiting" className="sidebar-waiting">
        <Badge tone="warn" icon="bell">
          {waiting} waiting
        </Badge>
      </Link>
    )
  );
}

function Links({
  group,
  project = '',
}: {
  group: NonNullable<PageEntry['link']>['group'];
  project?: string;
}): ReactNode {
  const [location] = useLocation();
  const waiting = useWaiting();
  return (
    <div>
      {PAGES.map(({ path, link }) => {
        if (link?.group !== group) return null;
        const href = path.replace(':project', project).replace(/\/:\w+\?/g, '');
        return (
          <Link key={path} href={href} className="sidebar-link" aria-current={location === href ? 'page' : undefined}>
            <Icon name={link.icon} />
            <span className="grow">{link.label}</span>
            {path === '/waiting' && waiting && <Badge tone="warn">{waiting}</Badge>}
          </Link>
        );
      })}
    </div>
  );
}

const DARK = matchMedia('(prefers-color-scheme: dark)');

function watchSystem(onChange: () => void): () => void {
  DARK.addEventListener('change', onChange);
  return () => DARK.removeEventListener('change', onChange);
}

/** The system's theme holds until the other one is chosen. */
function ThemeButton(): ReactNode {
  const system = useSyncExternalStore(watchSystem, () => (DARK.matches ? 'dark' : 'light'));
  const [chosen, choose] = usePreference('theme', '');
  const other = (chosen || system) === 'dark' ? 'light' : 'dark';
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  return (
    <Button
      look="quiet"
      icon={other === 'dark' ? 'moon' : 'sun'}
      aria-label={`Use the ${other} theme`}
      onClick={() => choose(other === system ? undefined : other)}
    />
  );
}
