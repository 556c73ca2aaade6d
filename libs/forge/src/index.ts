export { locate } from './address';
export { connectForge } from './connect';
export {
  forgeKinds,
  type Forge,
  type ForgeKind,
  type PullRequest,
  type Review,
  type Rules,
  type Wording,
} from './forge';
export { ForgeError, RateLimitedError } from './http';
export { withoutCiSkips } from './skips';
export { failedOf, requestsForChanges, settleSkipped, unpassedOf, waitOf, type Wait } from './standing';
