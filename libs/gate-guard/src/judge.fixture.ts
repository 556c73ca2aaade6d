import { posix } from 'node:path';
import { expect, test } from '@jest/globals';
import { judge, needsContent, surveyGate } from '.';

export type Files = Record<string, string | null>;

export function gateOf(command: string, files: Files, runsWorkflows = false) {
  const read = (paths: string[]) => Promise.resolve(paths.map((path) => files[path] ?? undefined));
  return surveyGate({ commands: [command], runsWorkflows }, { paths: Object.keys(files), read });
}

/** Each reason as its code, its path and its name. As in the queue, only the texts that are asked for are given. */
export async function reasonsFor(
  command: string,
  files: Files,
  changed: Files,
  runsWorkflows = false,
): Promise<string[]> {
  const gate = await gateOf(command, files, runsWorkflows);
  const edits = Object.entries(changed).map(([path, text]) => {
    const [before, after] = [files[path], text].map((id) =>
      typeof id === 'string' ? { id, text: needsContent(gate, path) ? id : undefined } : undefined,
    );
    return { path, before, after };
  });
  const newFolders = Object.keys(changed)
    .map((path) => posix.dirname(path))
    .filter((folder) => folder !== '.' && !Object.keys(files).some((path) => path.startsWith(`${folder}/`)));
  return judge(gate, { edits, newFolders }).map(({ code, path, name = '' }) =>
    `${code} ${path} ${name}`.trim(),
  );
}

/** What is replaced, what takes its place, and the code of the reason, if the change must wait. */
type Row = [from: string | RegExp, to: string, code?: string];

export function testEdits(command: string, path: string, text: string, rows: Row[]): void {
  test.each(rows.map(([from, to, code]) => ({ from, to, code })))(
    '$from → $to',
    async ({ from, to, code }) => {
      const edited = text.replace(from, to);
      expect(edited).not.toBe(text);

      const reasons = await reasonsFor(command, { [path]: text }, { [path]: edited });

      expect([...new Set(reasons.map((reason) => reason.split(' ')[0]))]).toEqual(code ? [code] : []);
    },
  );
}
