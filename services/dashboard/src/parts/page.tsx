import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { isUnreachable } from '../api/transport';

export function Page({
  title,
  lead,
  actions,
  children,
}: {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="page">
      <title>{`${title} · Steward`}</title>
      <div className="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <div className="lead">{lead}</div>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </div>
  );
}

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      <div className="card-head">
        <h2>{title}</h2>
        {aside && <div className="row quiet">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({
  title,
  command,
  children,
}: {
  title: string;
  command?: string;
  children: ReactNode;
}) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
      {command && <code>{command}</code>}
    </div>
  );
}

/** Shows what was last read. That stays when a read fails, with any draft in it. Of an outage the frame tells. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: { data?: Data; error: Error | null };
  children: (data: Data) => ReactNode;
}) {
  const { data, error } = query;
  return (
    <>
      {error && (data === undefined || !isUnreachable(error)) && (
        <p role="alert" className="problem">
          {error.message}
        </p>
      )}
      {data === undefined
        ? !error && (
            <p className="loading" aria-busy>
              Loading…
            </p>
          )
        : children(data)}
    </>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: Record<string, string> }) {
  return (
    <nav className="tabs" aria-label={label}>
      {Object.entries(tabs).map(([title, to], index) => (
        <NavLink key={title} to={to} end={index === 0}>
          {title}
        </NavLink>
      ))}
    </nav>
  );
}

/** Labelled values. Those that are empty are left out. */
export function Facts({ values }: { values: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(values).map(
        ([label, value]) =>
          Boolean(value) && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
