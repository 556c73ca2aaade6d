import type { QueueEntry } from '@steward/api/task/v1/queue';
import { Linked } from '../parts/links';

/** Why a change was suspected and what proved it, with links to the gates. */
export function Blame({ entry: { suspicion, proof } }: { entry: Pick<QueueEntry, 'suspicion' | 'proof'> }) {
  const text = [suspicion, proof].filter(Boolean).join(' ');
  return (
    text && (
      <p className="quiet text">
        <Linked text={text} />
      </p>
    )
  );
}
