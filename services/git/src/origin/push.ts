import type { Cleared } from '../scan/clear';
import { isDenial } from './access';
import type { Origin } from './origin';

export interface Update {
  branch: string;
  /** The origin takes the update only while the branch is here. */
  from: string;
  /** Empty deletes the branch. */
  to: Cleared | '';
}

export interface Push {
  /** `refused` is certain. `unknown` means that the origin's answer never came. */
  outcome: 'accepted' | 'refused' | 'unknown';
  /** What git and the origin said. */
  words: string;
}

const PUSH = ['push', '--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
const QUOTED_CHARACTERS = 4000;

/** One push, in which each update stands or falls alone. It is `accepted` if all are. */
export async function push(origin: Origin, updates: Update[], flags: string[] = []): Promise<Push> {
  const { exitCode, stdout, stderr } = await origin.run(
    [
      ...PUSH,
      ...flags,
      ...updates.map(({ branch, from }) => `--force-with-lease=refs/heads/${branch}:${from}`),
      origin.url,
      ...updates.map(({ branch, to }) => `${to}:refs/heads/${branch}`),
    ],
    [1, 128],
  );
  if (exitCode === 0) return { outcome: 'accepted', words: '' };

  const refusals = [
    ...stdout.matchAll(/^!\t[^\t]*:refs\/heads\/([^\t]+)\t\[(?:remote )?rejected\] \((.*)\)$/gm),
  ];
  const words = [
    ...refusals.map(([, branch = '', reason = '']) => `${branch}: ${reason}`),
    ...stderr.split('\n'),
  ]
    .map((line) => line.trimEnd())
    .filter((line) => !/^(remote:|hint:.*|error: failed to push some refs.*|)$/.test(line))
    .join('\n')
    .slice(0, QUOTED_CHARACTERS);
  return { outcome: refusals.length > 0 || isDenial(stderr) ? 'refused' : 'unknown', words };
}
