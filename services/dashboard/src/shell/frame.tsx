import type { Project } from '@steward/api/git/v1/project';
import { useEffect, useRef, useState } from 'react';
import { NavLink, Outlet, useLocation, useNavigate } from 'react-router';
import { useOutage } from '../api/queries';
import { Boundary } from '../parts/boundary';
import { Notices } from '../parts/notices';
import { Empty, Page } from '../parts/page';
import { Icon, Logo } from './icons';
import { Keys, sections } from './keys';
import { addressOf, useProject } from './project';
import { applyTheme, chosenTheme, themes } from './theme';
import { signOut, useVisitor } from './visitor';

export function Frame({ projects }: { projects: Project[] }) {
  const [name, navigate, visitor, outage] = [useProject(), useNavigate(), useVisitor(), useOutage()];
  const project = projects.find((it) => it.name === name || it.id === name);
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const shown = useRef(pathname);
  const [isMenuOpen, setMenuOpen] = useState(false);

  useEffect(() => {
    // As after loading a page, so that the next Tab starts in the new view.
    const isBusy = document.activeElement?.matches('main *, select');
    if (shown.current !== pathname && !isBusy) main.current?.focus({ preventScroll: true });
    if (shown.current !== pathname) scrollTo(0, 0);
    shown.current = pathname;
  }, [pathname]);

  return (
    <div className="frame">
      <a className="skip" href="#main">
        Skip to the view
      </a>
      <header className="side">
        <p className="brand">
          <Logo /> Steward
        </p>
        <select
          aria-label="Project"
          value={project?.name ?? ''}
          onChange={({ target }) => void navigate(addressOf(target.value))}
        >
          {!project && <option value="">Choose a project</option>}
          {projects.map((it) => (
            <option key={it.id}>{it.name}</option>
          ))}
        </select>
        <div className="drawer" data-open={isMenuOpen || undefined}>
          <nav aria-label="Sections" onClick={() => setMenuOpen(false)}>
            {sections.map(({ title, icon, path }) => (
              <NavLink key={path} to={addressOf(name, path)}>
                <Icon name={icon} /> {title}
              </NavLink>
            ))}
          </nav>
          <button className="menu" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
            <Icon name="more" /> {isMenuOpen ? 'Less' : 'More'}
          </button>
          <div className="side-foot">
            <p role="status" className="pulse" data-tone={outage ? 'bad' : 'good'}>
              {outage ? 'Reconnecting' : 'Live'}
            </p>
            <p className="quiet">
              {visitor.name} · {visitor.role}
              {visitor.cluster !== 'default' && ` · ${visitor.cluster}`}
            </p>
            <select
              aria-label="Theme"
              defaultValue={chosenTheme()}
              onChange={({ target }) => applyTheme(target.value)}
            >
              {themes.map((theme) => (
                <option key={theme} value={theme}>
                  Theme: {theme}
                </option>
              ))}
            </select>
            <div className="row">
              <Keys />
              <button className="plain" onClick={signOut}>
                Sign out
              </button>
            </div>
          </div>
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        {outage && (
          <p role="alert" className="banner outage" data-tone="bad">
            <strong>Connection lost.</strong> {outage}. What you see may be out of date. Trying again…
          </p>
        )}
        {project ? (
          <Boundary
            key={pathname}
            instead={<Page title="This view cannot be shown">Reload it, or choose another.</Page>}
          >
            <Outlet />
          </Boundary>
        ) : (
          <Page title="No such project">
            <Empty title={`No project is called “${name}”`}>Choose one from the list of projects.</Empty>
          </Page>
        )}
      </main>
      <Notices />
    </div>
  );
}
