import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAddress } from '../shell/project';

/** A link within the project. */
export function To({
  path,
  query = '',
  className,
  children,
}: {
  path: string[];
  query?: string;
  className?: string;
  children: ReactNode;
}) {
  return (
    <Link to={useAddress()(...path) + query} className={className}>
      {children}
    </Link>
  );
}

export function TaskLink({ id, title }: { id: string; title?: string }) {
  return (
    <To path={['tasks', id]} className={title === undefined ? 'id' : 'title'}>
      {title ?? id}
    </To>
  );
}

export function TaskLinks({ ids, most = 8 }: { ids: string[]; most?: number }) {
  return (
    <span className="ids">
      {ids.slice(0, most).map((id) => (
        <TaskLink key={id} id={id} />
      ))}
      {ids.length > most && <span className="quiet">+{ids.length - most}</span>}
    </span>
  );
}

/** Steward's own words, in which each id of a task or a gate is a link. */
export function Linked({ text = '' }: { text?: string }) {
  return text.split(/(?<![\w/-])([gt]-[\da-z]{8})(?![\w/-])/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <To key={index} path={[part.startsWith('t') ? 'tasks' : 'queue', part]} className="id">
        {part}
      </To>
    ),
  );
}

export const Commit = ({ id }: { id: string }) => <code title={id}>{id.slice(0, 10)}</code>;

/** The address is the forge's word, so it is a link only if it is one of the web. */
export const PullRequestLink = ({ url }: { url: string }) => (
  <a href={/^https?:\/\//.test(url) ? url : undefined} target="_blank" rel="noreferrer">
    {url.replace(/^https?:\/\//, '')}
  </a>
);
