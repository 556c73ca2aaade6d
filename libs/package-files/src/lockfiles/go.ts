import type { Format } from './format';

const linesOf = (text: string) => text.split('\n').filter((line) => line.trim() !== '');

const sums: Omit<Format, 'command'> = {
  onlyHashes: true,

  read(text) {
    const pins = linesOf(text).map((line) => {
      const [, name, version, hash] = /^(\S+) (v\S+) (h\d+:\S+)$/.exec(line) ?? [];
      if (!name || !version || !hash)
        throw new Error('it has a line that is not a module, a version and a hash');
      return { name, version, source: '', hashes: [hash] };
    });
    return { format: '', pins, choices: [], details: [] };
  },

  seed: ({ ours, theirs }) => `${[...new Set([ours, theirs].flatMap(linesOf))].sort().join('\n')}\n`,
};

const CHECK = 'go list -mod=readonly -deps -test';

// Tidying prunes the sums, but counts only if it leaves go.mod alone. Otherwise Go must accept the two files as merged.
export const goSum: Format = {
  ...sums,
  command: () =>
    `cp go.mod "$TMPDIR/go.mod.merged" && cp go.sum "$TMPDIR/go.sum.merged" &&
{ go mod tidy && cmp -s go.mod "$TMPDIR/go.mod.merged" ||
  { cp "$TMPDIR/go.mod.merged" go.mod && cp "$TMPDIR/go.sum.merged" go.sum && ${CHECK} ./... >/dev/null; }; }`,
};

export const goWorkSum: Format = { ...sums, command: () => 'go list -m all >/dev/null' };
