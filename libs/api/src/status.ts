import { Metadata, status, type Channel, type StatusObject } from '@grpc/grpc-js';
import { errorFromStatus, statusCodeOf, type StewardError } from './errors';
import { ErrorInfo, Status } from './gen/steward/internal/status/v1/status';
import { limits } from './limits';

const DETAILS = 'grpc-status-details-bin';
const ERROR_INFO = 'type.googleapis.com/google.rpc.ErrorInfo';
// A status travels in HTTP/2 trailers, which many clients cap at 8 KiB.
const MAX_MESSAGE_LENGTH = 1500;

/** The gRPC status, with standard error details, that a server sends for an error. */
export function statusOf(error: StewardError): StatusObject {
  const code = statusCodeOf(error);
  const details = Buffer.from(error.message).subarray(0, MAX_MESSAGE_LENGTH).toString();
  const info = {
    reason: error.reason,
    domain: 'steward',
    metadata: error.field ? { field: error.field } : {},
  };
  const value = ErrorInfo.encode(ErrorInfo.fromPartial(info)).finish();
  const encoded = Status.encode({
    code,
    message: details,
    details: [{ typeUrl: ERROR_INFO, value }],
  }).finish();
  const metadata = new Metadata();
  metadata.set(DETAILS, Buffer.from(encoded));
  return { code, details, metadata };
}

export function errorFromCall(error: StatusObject, channel: Channel, name?: string): StewardError {
  const [encoded] = error.metadata.get(DETAILS);
  const detail = Buffer.isBuffer(encoded)
    ? Status.decode(encoded).details.find(({ typeUrl }) => typeUrl === ERROR_INFO)
    : undefined;
  if (detail) {
    const { reason, metadata } = ErrorInfo.decode(detail.value);
    // It shares its code with a request that is too large, which no wait would mend.
    const code = reason === 'rate_limited' ? status.UNAVAILABLE : error.code;
    return errorFromStatus(code, error.details, { reason, field: metadata.field });
  }
  return errorFromStatus(error.code, describeTransportFault(error, channel, name), { cause: error });
}

function describeTransportFault({ code, details }: StatusObject, channel: Channel, name?: string): string {
  const address = channel.getTarget().replace(/^dns:/, '');
  const peer = name ? `${name} at ${address}` : address;
  switch (code) {
    case status.UNAVAILABLE:
      return `cannot reach ${peer}: ${/Last error: (?:Error: )?(.*?)\.?(?: Resolution note.*)?$/.exec(details)?.[1] ?? details}`;
    case status.DEADLINE_EXCEEDED:
      return `${peer} did not answer in time`;
    case status.RESOURCE_EXHAUSTED:
      return `the request is too large: the limit is ${limits.messageBytes / 2 ** 20} MiB. Send it in parts.`;
    default:
      return details;
  }
}
