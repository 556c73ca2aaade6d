import { FLUSH, packet } from '@steward/git';
import type { Mirror } from '../mirror/mirror';
import { relay, type Exchange } from './exchange';

const config = {
  'uploadpack.hideRefs': ['refs/remotes', 'refs/steward', '!refs/steward/unpushed'],
  'uploadpack.allowAnySHA1InWant': 'true',
  'uploadpack.allowFilter': 'true',
};

interface Fetch {
  advertise: boolean;
  /** The client's Git-Protocol header. */
  protocol: string;
}

const UPLOAD_PACK = ['upload-pack', '--stateless-rpc'];

export async function serveFetch(
  mirror: Mirror,
  { advertise, protocol }: Fetch,
  exchange: Exchange,
): Promise<void> {
  const version2 = protocol.split(':').includes('version=2');
  const options = { config, env: version2 ? { GIT_PROTOCOL: 'version=2' } : undefined };
  if (!advertise) return relay(mirror, [...UPLOAD_PACK, '.'], options, exchange);
  const { bytes } = await mirror.git([...UPLOAD_PACK, '--advertise-refs', '.'], options);
  if (!version2) exchange.response.write(packet('# service=git-upload-pack\n') + FLUSH);
  exchange.response.end(bytes);
}
