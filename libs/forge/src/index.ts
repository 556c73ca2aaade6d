export { locate } from './address';
export { rerunCancelled } from './cancelled';
export { connectForge } from './connect';
export {
  forgeKinds,
  type Check,
  type CommitStatus,
  type Forge,
  type ForgeKind,
  type PullRequest,
  type Review,
  type Rules,
  type Wording,
} from './forge';
export { ForgeError, RateLimitedError } from './http';
export { inert } from './inert';
export { inspectSignIn } from './permissions';
export { NotScratchError, tryForge, type TrialStep } from './trial';
export { withoutCiSkips } from './skips';
export { readAppKey, signInAsApp, type App, type SignIn } from './sign-in';
export {
  cancelledOf,
  failedOf,
  requestsForChanges,
  settleSkipped,
  unpassedOf,
  waitOf,
  type Wait,
} from './standing';
export { digestOf, trackerOf, type Act, type Issue, type Tracker } from './trackers';
export { hasLabel, pullsOf, type PullDetails, type Pulls, type PullSummary } from './pulls';
