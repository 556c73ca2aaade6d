import type { Forge, ForgeKind } from '../forge';
import { giteaTracker } from './gitea';
import { githubTracker } from './github';
import type { Tracker } from './tracker';

export { digestOf } from './common';
export type { Act, Issue, Tracker } from './tracker';

const trackers: Record<ForgeKind, (forge: Forge) => Tracker> = { github: githubTracker, gitea: giteaTracker };

export const trackerOf = (forge: Forge): Tracker => trackers[forge.kind](forge);
