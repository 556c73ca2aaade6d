import type { ReactNode } from 'react';
import { Badge } from './badge';
import { Time } from './time';

const tones: Record<string, string | undefined> = { delivered: 'good', undelivered: 'warn' };

interface Props {
  message: { sender: string; content: string; createdAt: Date | undefined };
  state: string;
  /** Follows the state, such as "to w-1". */
  children: ReactNode;
}

/** A message for an agent, as it was typed, and how far it has got. */
export function Told({ message: { sender, content, createdAt }, state, children }: Props) {
  return (
    <li>
      <div className="grow">
        <p className="quiet">
          <span className="title">{sender}</span> · <Time at={createdAt} />{' '}
          <Badge state={state} tone={tones[state]} /> {children}
        </p>
        <p className="text">{content}</p>
      </div>
    </li>
  );
}
