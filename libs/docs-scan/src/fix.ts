import { chmodSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeEdited } from '@steward/text';
import type { Context } from './context';
import type { Drafts } from './pages/pages';
import type { Found, Unchecked } from './report';

/** Makes the findings' edits in `drafts`, and returns those that it made. Every other byte stays as it is. */
export function draftFixes({ pages }: Context, findings: Found[], drafts: Drafts): Found[] {
  const byFile = new Map<string, Found[]>();
  for (const finding of findings.filter(({ edit }) => edit)) {
    if (!byFile.has(finding.file)) byFile.set(finding.file, []);
    byFile.get(finding.file)?.push(finding);
  }

  return [...byFile].flatMap(([file, own]) => {
    const source = pages.text(file);
    const lines = source.text.split(/(?<=\n|\r(?!\n))/);
    const starts = [0];
    for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length);
    const ending = /\r\n?|\n/.exec(source.text)?.[0] ?? '\n';
    const placed = own.flatMap((finding) => {
      const { line = 0, column = 0, remove = '', insert = '' } = finding.edit ?? {};
      const text = lines[line - 1] ?? '';
      // A column is off where the parser has changed its line, as in a table's cell with an escaped bar.
      const at =
        column >= 0 && text.startsWith(remove, column)
          ? column
          : text.indexOf(remove) === text.lastIndexOf(remove)
            ? text.indexOf(remove)
            : -1;
      const start = (starts[line - 1] ?? 0) + at;
      return at < 0 || (source.onlyAscii && /[^\0-\x7f]/.test(remove + insert))
        ? []
        : { finding, start, end: start + remove.length, insert: insert.replaceAll('\n', ending) };
    });

    const made: Found[] = [];
    let [result, done, last] = ['', 0, -1];
    // Of edits that touch, the later wait for the next pass.
    for (const { finding, start, end, insert } of placed.sort((a, b) => a.start - b.start)) {
      if (start <= last) continue;
      [result, done, last] = [result + source.text.slice(done, start) + insert, end, end];
      made.push(finding);
    }
    if (made.length === 0) return [];
    const before = drafts.get(file)?.before ?? source.bytes;
    drafts.set(file, { before, after: encodeEdited(source.bytes, result + source.text.slice(done)) });
    return made;
  });
}

/** Returns the pages that it could not write. */
export function writeDrafts(root: string, drafts: Drafts): Unchecked[] {
  return [...drafts].flatMap(([file, { before, after }]) => {
    try {
      if (!readFileSync(join(root, file)).equals(before)) throw new Error('it changed during the scan');
      replace(join(root, file), after);
      return [];
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return { code: 'fix-not-made', file, reason: `its fixes cannot be written (${code ?? message})` };
    }
  });
}

/** A full disk or a crash leaves the page as it was. */
function replace(path: string, bytes: Buffer): void {
  const next = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(next, bytes, { flag: 'wx' });
    chmodSync(next, statSync(path).mode);
    renameSync(next, path);
  } finally {
    rmSync(next, { force: true });
  }
}
