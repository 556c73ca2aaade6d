import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { FLUSH, packet, type GitOptions, type GitResult } from '@steward/git';
import { headersOf, type Remote } from './clone';

export interface Push {
  commit: string;
  ref: string;
  /** Commits that came from the mirror. */
  fetched?: string[];
}

type Git = (args: string[], options: GitOptions) => Promise<GitResult>;

const MOST_PACK_BYTES = 4 * 2 ** 20;
const SILENCE_MS = 60_000;

/**
 * Sets a ref of the mirror. A small change goes in one request, which takes one process where `git push` takes five.
 * That is left to do the rest, to find out what the mirror lacks after all, and to say why a push fails.
 */
export async function pushToMirror(git: Git, remote: Remote, push: Push): Promise<void> {
  if (await sendPack(git, remote, push).catch(() => false)) return;
  const refspec = `+${push.commit}:${push.ref}`;
  await git(['push', '--quiet', '--no-recurse-submodules', remote.url, refspec], remote.access);
}

async function sendPack(git: Git, remote: Remote, { commit, ref, fetched }: Push): Promise<boolean> {
  if (!fetched) return false;
  const { bytes } = await git(['pack-objects', '--revs', '--thin', '--delta-base-offset', '--stdout', '-q'], {
    input: [commit, ...fetched.map((id) => `^${id}`), ''].join('\n'),
    mostBytes: MOST_PACK_BYTES,
  });
  // The mirror fills in the ref's old value.
  const command = packet(`${'0'.repeat(commit.length)} ${commit} ${ref}\0report-status`) + FLUSH;
  const headers = { ...headersOf(remote), 'content-type': 'application/x-git-receive-pack-request' };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const url = `${remote.url}/git-receive-pack`;
    const outgoing = request(url, { method: 'POST', headers, timeout: SILENCE_MS }, resolve);
    outgoing.on('timeout', () => outgoing.destroy(new Error('it did not answer'))).on('error', reject);
    outgoing.end(Buffer.concat([Buffer.from(command), bytes]));
  });
  return (await text(response)) === packet('unpack ok\n') + packet(`ok ${ref}\n`) + FLUSH;
}
