import { readFileSync } from 'node:fs';
import Sequencer from '@jest/test-sequencer';

/** The files that take longest, or that download the most on a new machine. */
const slowest = [
  'long/package',
  'long/events',
  'long/pull-requests-gitea',
  'long/faults',
  'long/helm',
  'long/pull-requests-github',
  'long/cleanup-tools',
  'long/upgrade',
  'long/merges',
  'long/dashboard',
  'agents/system',
];

function rank(path, source) {
  const place = slowest.findIndex((name) => path.endsWith(`/test/${name}.test.ts`));
  if (place >= 0) return place - slowest.length;
  // They come together, since a shared stack stops when no file uses it.
  if (source.includes('useCluster(')) return 2;
  if (path.includes('/test/long/')) return 0;
  return /(use|start)Stack\(/.test(source) ? 1 : 3;
}

/** Starts long files first, so that none is left running alone at the end. Jest's own order needs an earlier run. */
export default class LongestFirst extends Sequencer {
  sort(tests) {
    return tests
      .map((test) => {
        const source = readFileSync(test.path, 'utf8');
        return { test, rank: rank(test.path, source), size: source.length };
      })
      .sort((a, b) => a.rank - b.rank || b.size - a.size)
      .map(({ test }) => test);
  }
}
