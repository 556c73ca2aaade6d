import type { Task } from '@steward/api/task/v1/task';
import { Badge } from '../parts/badge';
import { Commit } from '../parts/links';
import { Card } from '../parts/page';
import { Time } from '../parts/time';
import { nameOf } from './drafts';
import { visible } from './patch';

/** The verdicts of people and merge stewards, newest first. */
export function Rounds({ task: { reviews } }: { task: Task }) {
  if (reviews.length === 0) return null;
  return (
    <Card title="Reviews">
      <ul className="items">
        {reviews.toReversed().map(({ at, by, byPerson, verdict, commit, reason, comments }, index) => (
          <li key={index}>
            <div className="grow stack round">
              <p className="row">
                <Badge state={verdict} tone={verdict === 'approved' ? 'good' : 'bad'} />{' '}
                <Commit id={commit} />
                <span className="quiet">
                  by {byPerson ? by : `the reviewer ${by}`} · <Time at={at} />
                </span>
              </p>
              {reason && <p className="text">{reason}</p>}
              {comments.map((comment, number) => (
                <div key={number}>
                  <p className="quiet">On {visible(nameOf(comment))}</p>
                  <pre>{visible(comment.quote)}</pre>
                  <p className="text">{comment.text}</p>
                </div>
              ))}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
