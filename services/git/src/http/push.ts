import { InvalidInputError } from '@steward/api';
import { FLUSH, packet } from '@steward/git';
import { durable, type Mirror } from '../mirror/mirror';
import { HEADS, resolve, WORK } from '../mirror/refs';
import type { Origin } from '../origin/origin';
import { relay, type Exchange } from './exchange';
import { readPackets } from './pkt-line';

/** Gives the reason why the caller may not push under this claim, if there is one. */
export type CheckClaim = (taskId: string, fence: number) => Promise<string | undefined>;

export interface PushRules {
  checkClaim: CheckClaim;
  /** 0 means no limit. */
  mostBytes: number;
}

interface Command {
  commit: string;
  ref: string;
}

const CAPABILITIES = 'report-status delete-refs side-band-64k quiet atomic ofs-delta';
const LOOK_BACK = 2048;
const MOST_UNSTREAMED_BYTES = 16 * 1024;
const RECEIVE_PACK = ['receive-pack', '--stateless-rpc', '.'];
const workRef = new RegExp(`^${WORK}([\\w-]{1,64})/(0|[1-9]\\d{0,8})$`);
const config = {
  ...durable,
  'receive.fsckObjects': 'true',
  'receive.fsck.zeroPaddedFilemode': 'ignore',
  // Git takes the mirror for an alternate of the objects that arrive, and would list all of its refs once more.
  'core.alternateRefsPrefixes': 'refs/none/',
};

/**
 * Git's own advertisement would list every work ref. This one has the target, and commits at doubling
 * distances behind it, so that a client that is behind still finds one that it need not send.
 */
export async function advertisePush(origin: Origin, target: string, { response }: Exchange): Promise<void> {
  const { commit } = await origin.resolve(target);
  const { stdout } = await origin.mirror.git([
    'rev-list',
    '--first-parent',
    `--max-count=${LOOK_BACK}`,
    commit,
  ]);
  const history = stdout.trim().split('\n');
  const behind = history.filter(
    (_, index) => index > 0 && ((index & (index - 1)) === 0 || index === history.length - 1),
  );
  const lines = [
    `${commit} ${HEADS}${target}\0${CAPABILITIES} object-format=sha1\n`,
    ...behind.map((id) => `${id} .have\n`),
  ];
  response.end(packet('# service=git-receive-pack\n') + FLUSH + lines.map(packet).join('') + FLUSH);
}

export async function servePush(
  mirror: Mirror,
  { checkClaim, mostBytes }: PushRules,
  { body, response }: Exchange,
): Promise<void> {
  const chunks = body[Symbol.asyncIterator]();
  const remainder = { [Symbol.asyncIterator]: () => chunks };
  const { lines, rest } = await readPackets(chunks);
  const shallow = lines.filter((line) => /^shallow [0-9a-f]+$/.test(line));
  const capabilities = lines.find((line) => line.includes('\0'))?.split('\0')[1] ?? '';
  const commands = lines.filter((line) => !shallow.includes(line)).map(readCommand);

  const reasons: (string | undefined)[] = [];
  for (const command of commands) reasons.push(await reasonAgainst(command, checkClaim));
  // Git sends an empty request before a large one, to see whether it must log in.
  if (commands.length === 0 || reasons.some(Boolean)) {
    while (!(await chunks.next()).done);
    response.end(commands.length === 0 ? '' : refusal(commands, reasons, capabilities));
    return;
  }

  // The client was not told where these refs are, and may force them, so their old values are filled in.
  const current = await resolve(
    mirror,
    commands.map(({ ref }) => ref),
  );
  const checked = commands.map(
    ({ commit, ref }, index) =>
      `${current[index] ?? '0'.repeat(commit.length)} ${commit} ${ref}${index === 0 ? `\0${capabilities}` : ''}`,
  );
  let input = Buffer.concat([Buffer.from([...shallow, ...checked].map(packet).join('') + FLUSH), rest]);
  async function* request() {
    yield input;
    yield* remainder;
  }
  // Git's check that nothing is missing would otherwise read the commit of every task's refs.
  const hidden = ['refs/steward', `${HEADS}agent`, ...commands.map(({ ref }) => `!${ref}`)];
  const options = {
    config: { ...config, 'receive.hideRefs': hidden, 'receive.maxInputSize': String(mostBytes) },
  };
  // A client that wants no progress reports needs no stream, for which this large process would have to fork.
  while (!capabilities.includes('side-band') && input.length <= MOST_UNSTREAMED_BYTES) {
    const chunk = await chunks.next();
    if (chunk.done) return void response.end((await mirror.git(RECEIVE_PACK, { ...options, input })).bytes);
    input = Buffer.concat([input, chunk.value]);
  }
  await relay(mirror, RECEIVE_PACK, options, { body: request(), response });
}

function readCommand(line: string): Command {
  const [, commit, ref] = /^[0-9a-f]+ ([0-9a-f]{40}|[0-9a-f]{64}) ([^\0\s]{1,1000})(\0|$)/.exec(line) ?? [];
  if (!commit || !ref) throw new InvalidInputError("the request is not in git's protocol");
  return { commit, ref };
}

async function reasonAgainst({ commit, ref }: Command, checkClaim: CheckClaim): Promise<string | undefined> {
  if (workRef.test(ref) && /^0+$/.test(commit)) return 'saved work cannot be deleted';
  return reasonAgainstRef(ref, checkClaim);
}

export async function reasonAgainstRef(ref: string, checkClaim: CheckClaim): Promise<string | undefined> {
  const [, taskId, fence] = workRef.exec(ref) ?? [];
  if (!taskId)
    return `only ${WORK}<task>/<fence> can be pushed; work reaches a branch through the merge queue`;
  return checkClaim(taskId, Number(fence));
}

/** A report that git prints as `! [remote rejected] <ref> (<reason>)`. */
function refusal(commands: Command[], reasons: (string | undefined)[], capabilities: string): string {
  const refused = commands.map(({ ref }, index) => {
    const reason = reasons[index] ?? 'another ref in this push was refused';
    return `ng ${ref} ${reason.replace(/\s+/g, ' ').slice(0, 1000)}\n`;
  });
  const report = [...['unpack ok\n', ...refused].map(packet), FLUSH];
  if (!capabilities.split(' ').includes('side-band-64k')) return report.join('');
  return report.map((part) => packet(`\x01${part}`)).join('') + FLUSH;
}
