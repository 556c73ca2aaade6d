export { openChannel } from './channel';
export { createClient, type CallOptions, type Client, type ClientOptions, type LocalServer } from './client';
export type { Init, MethodDefinition, RequestOf, ResponseOf, ServiceDefinition } from './definition';
export { describeAmount, describeWaiting, digestText } from './digest';
export {
  AlreadyExistsError,
  InvalidInputError,
  isRefusal,
  NotFoundError,
  PermissionDeniedError,
  RefusedError,
  StewardError,
  UnauthenticatedError,
  UnavailableError,
} from './errors';
export { eventNameProblem, isCustomEvent, isPublicEvent, publicEvents, type PublicEvent } from './events';
export { limits } from './limits';
export { statusOf } from './status';
export { nearest, suggest } from '@steward/suggest';
export { present } from './present';
