import { InvalidInputError, type Rejection } from '@steward/sdk';

type Comment = NonNullable<Rejection['comments']>[number];

/**
 * Reads `<path>:<line>:<text>`. A path and a text may both hold `:12:`, so the longest path that is among `paths`
 * decides. With none the first does, and the service says what is wrong with it.
 */
export function parseComment(typed: string, paths: ReadonlySet<string>): Comment {
  const readings = [...typed.matchAll(/(?<=.):(-?)(\d+)(?=:)/gs)].map(
    ({ 0: all, 1: minus, 2: line, index }) => ({
      path: typed.slice(0, index).replace(/^\.\//, ''),
      line: Number(line),
      removed: minus === '-',
      text: typed.slice(index + all.length + 1).trim(),
    }),
  );
  const comment = readings.findLast(({ path }) => paths.has(path)) ?? readings[0];
  const fault = (problem: string) => new InvalidInputError(`--comment "${typed.slice(0, 100)}" ${problem}`);
  if (!comment) throw fault('must be written as <path>:<line>:<text>, such as "src/a.ts:12:Rename this".');
  if (comment.line < 1 || comment.line >= 2 ** 31) throw fault('names no line. Lines are counted from 1.');
  if (comment.text === '') throw fault('has no text after its line.');
  return comment;
}
