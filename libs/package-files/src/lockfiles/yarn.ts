import { groupBy, mapSides } from '../three-way';
import { LOCAL, unite, viaCorepack, type Detail, type Format } from './format';

const METADATA = '__metadata';
const isBerry = (text: string) => text.includes(`\n${METADATA}:\n`) || text.startsWith(METADATA);

/** The indented lines of each entry, by each of the ranges that it serves. Yarn 1 and Berry share this outline. */
function parse(text: string): Map<string, string> {
  const entries = new Map<string, string>();
  const rest = text.replace(
    /^(?:\? )?([^\s#].*?)\n?:\n((?: .*\n?)+)/gm,
    (_, ranges: string, body: string) => {
      for (const range of ranges.replaceAll('"', '').split(/, */)) entries.set(range, `${body.trimEnd()}\n`);
      return '';
    },
  );
  if (/^[^#\n]/m.test(rest)) throw new Error('it has a line that belongs to no entry');
  return entries;
}

const field = (body: string, name: string) =>
  new RegExp(`^  ${name}:? "?(.*?)"?$`, 'm').exec(body)?.[1] ?? '';

/** Yarn takes the last of two fields, and reads spellings that it never writes. Either could hide a source from `field`. */
function assertPlain(body: string, berry: boolean): void {
  const plain = berry ? /^ {2}(\w+):( .*)?$/ : /^ {2}(\w+)(:| "([^"\\]|\\.)*"| [^\s",]+)$/;
  const names = body
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('    '))
    .map((line) => plain.exec(line)?.[1]);
  if (names.includes(undefined) || new Set(names).size < names.length)
    throw new Error('it has an entry that Yarn did not write');
}

const PINNED = ['version', 'resolved', 'resolution', 'integrity', 'checksum'];

/** Each line under each field. A workspace's dependencies are its manifest's. */
function detailsIn(of: string, body: string, isLocal: boolean): Detail[] {
  return body.split(/^ {2}(?=\w)/m).flatMap((part) => {
    const name = /^\w*/.exec(part)?.[0] ?? '';
    const lines = part.split('\n').filter(Boolean);
    if (isLocal && name === 'dependencies') return [];
    return lines.slice(PINNED.includes(name) ? 1 : 0).map((value) => ({ of, field: name, value }));
  });
}

export const yarn: Format = {
  read(text) {
    const entries = parse(text);
    for (const body of new Set(entries.values())) assertPlain(body, entries.has(METADATA));
    const found = [...entries]
      .filter(([range]) => range !== METADATA)
      .map(([range, body]) => ({
        by: range,
        name: /^@?[^@]*/.exec(range)?.[0] ?? range,
        version: field(body, 'linkType') === 'soft' ? LOCAL : field(body, 'version'),
        source: field(body, entries.has(METADATA) ? 'resolution' : 'resolved'),
        body,
        hashes: (field(body, 'integrity') || field(body, 'checksum')).split(' ').filter(Boolean),
      }));
    const details = found.flatMap(({ name, version, body }) =>
      detailsIn(`${name} ${version}`, body, version === LOCAL),
    );
    const format = field(entries.get(METADATA) ?? '', 'version') || '1';
    return { format, pins: found, choices: found, details };
  },

  seed(texts) {
    const berry = isBerry(texts.ours);
    const entries = [...groupBy(unite(mapSides(texts, parse)), ([, body]) => body)].map(([body, served]) => {
      const all = served.map(([range]) => range);
      const key = all[0] === METADATA ? METADATA : `"${all.join(berry ? ', ' : '", "')}"`;
      return `${key}:\n${body}`;
    });
    return [/^(#.*\n)*/.exec(texts.ours)?.[0], ...entries].join('\n');
  },

  // Yarn 1 cannot lock without installing, and without `--force` it leaves a complete lockfile as it finds it.
  command: (ours) =>
    isBerry(ours)
      ? `YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_ENABLE_SCRIPTS=0 YARN_ENABLE_TELEMETRY=0 ${viaCorepack('yarn')} install --mode=update-lockfile`
      : `YARN_DISABLE_SELF_UPDATE_CHECK=true ${viaCorepack('yarn')} install --force --ignore-scripts --ignore-engines --non-interactive --no-progress --production=false`,
};
