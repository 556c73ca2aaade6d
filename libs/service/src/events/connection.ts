import { credsAuthenticator, type NodeConnectionOptions } from '@nats-io/transport-node';
import { keyPairOf, readSettingFile } from '../access/certificates';
import type { Config } from '../config';

/** The client itself reads neither a login nor `tls://` from a URL. */
export function natsOptions(config: Config): NodeConnectionOptions {
  const urls = config.get('STEWARD_NATS_URL');
  const [user, pass] = [urls[0]?.username, urls[0]?.password].map((part) => decodeURIComponent(part ?? ''));
  const creds = readSettingFile(config, 'STEWARD_NATS_CREDS_FILE');
  const [ca, pair] = [readSettingFile(config, 'STEWARD_NATS_CA_FILE'), keyPairOf(config, 'STEWARD_NATS')];
  const needsTls = (ca ?? pair) !== undefined || urls.some(({ protocol }) => protocol === 'tls:');
  return {
    servers: urls.map(({ host }) => host),
    ...(pass ? { user, pass } : { token: user || config.get('STEWARD_NATS_TOKEN') }),
    ...(creds && { authenticator: credsAuthenticator(creds) }),
    ...(needsTls && { tls: { ca: ca?.toString(), cert: pair?.cert.toString(), key: pair?.key.toString() } }),
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 10_000,
    ignoreAuthErrorAbort: true,
  };
}
