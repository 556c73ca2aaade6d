export { failure, forwardCall, refuse, unreachable } from './grpc';
export { forwardRequest, sendText } from './http';
export { openTemporalFront } from './temporal-front';
