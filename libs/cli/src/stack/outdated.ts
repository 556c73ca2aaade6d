import { describeOtherBuild } from '@steward/local-stack/build';
import { defaultHome } from '@steward/local-access';
import { note } from '../output/text';
import { remoteAddress } from './current';

let hasLooked = false;

/** Says once in a run if the local stack is not of this program's build. `up` then says it in its own words. */
export function noteOtherBuild({ quiet = false } = {}): void {
  if (hasLooked) return;
  hasLooked = true;
  const text = !quiet && describeOtherBuild(defaultHome());
  if (text && !remoteAddress()) note(`note: ${text}`);
}
