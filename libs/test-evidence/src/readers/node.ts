import type { Files } from '../files';
import { locate, printedPath } from '../locate';
import { markerOf, SUITE, type Findings, type Reader } from './reader';

interface Level {
  indent: number;
  title: string;
  /** Unset if the reporter does not say. */
  isSuite?: boolean;
  hasFailedChild?: boolean;
}

const DEEPEST = 50;
const LONGEST_TITLE_LINES = 10;
const MOST_PENDING = 1000;

function report(findings: Findings, parents: Level[], title: string, location: string): void {
  const path = location.replace(/:\d+:\d+$/, '');
  const name = [...parents.map((it) => it.title), title].join(SUITE);
  findings.test(`${path}\n${name}`, (files, scope) => {
    const marker = markerOf(title);
    const file = locate(files, [path], marker, scope);
    const own = printedPath(files, title)?.path;
    if (own && /\.[cm]?[jt]sx?$/.test(own) && location.endsWith(':1:1') && `/${file}`.endsWith(`/${own}`))
      return { runner: 'node', file, name: '', selector: '', marker: '' };
    // A subtest runs only if its parent does. A suite's name would run all of the suite.
    const outermost = parents.find((level) => !(level.isSuite ?? isSuiteIn(files, file, level.title)));
    return { runner: 'node', file, name, selector: outermost?.title ?? title, marker };
  });
}

function isSuiteIn(files: Files, file: string, title: string): boolean {
  const source = files.read(file) ?? '';
  const calls = source.matchAll(/\b(describe|suite|test|it)(?:\.\w{1,10})?\(\s{0,80}['"`]([^'"`\n]{0,500})/g);
  for (const [, call, written] of calls)
    if (written === title) return call === 'describe' || call === 'suite';
  return !/\bawait \w{1,20}\.test\(/.test(source);
}

/** Leaves the levels that enclose this indent, and returns the one that stood at it. */
function leave(levels: Level[], indent: number): Level | undefined {
  const at = levels.findIndex((level) => level.indent >= indent);
  const [own] = at === -1 ? [] : levels.splice(at);
  return own?.indent === indent ? own : undefined;
}

/** node:test's TAP, and that of other runners as far as it goes. */
export const tap: Reader = (findings) => {
  const levels: Level[] = [];
  let result: { own: Level; isFailure: boolean; location: string; inBlock?: boolean } | undefined;
  /** What a file printed since the last result. It says why a file could not be loaded. */
  let printed: string[] = [];

  function finish(): void {
    if (result?.isFailure && !result.own.hasFailedChild)
      report(findings, [...levels], result.own.title, result.location);
    if (result?.isFailure) for (const level of levels) level.hasFailedChild = true;
    [result, printed] = [undefined, []];
  }

  return (line) => {
    const text = line.trimStart();
    const indent = line.length - text.length;
    if (result?.inBlock) {
      const isField = indent === result.own.indent + 2;
      if (isField && text === '...') return finish();
      if (isField && text === "type: 'suite'") result.own.isSuite = true;
      if (!result.isFailure) return;
      if (isField && text.startsWith('location: ')) result.location = text.slice('location: '.length + 1, -1);
      if (isField && text.startsWith('exitCode: ')) for (const it of printed) findings.explains(it);
      return findings.explains(text);
    }
    if (result && text === '---') return void (result.inBlock = true);
    if (result?.isFailure && text.startsWith('# ') && !text.startsWith('# Subtest: '))
      return findings.explains(text);
    if (result) finish();

    const unescape = (title: string) => title.replace(/\\([\\#])/g, '$1');
    const [, not, title = ''] = /^(not )?ok \d+(?: -)? (.*)$/s.exec(text) ?? [];
    if (text.startsWith('# Subtest: ')) {
      leave(levels, indent);
      if (levels.length < DEEPEST) levels.push({ indent, title: unescape(text.slice('# Subtest: '.length)) });
    } else if (title) {
      const own = Object.assign(leave(levels, indent) ?? { indent }, {
        title: unescape(title),
        isSuite: false,
      });
      result = { own, isFailure: !!not && !/ # (TODO|SKIP)/i.test(title), location: '' };
      if (result.isFailure) findings.explains(text);
    } else if (/^# Error: .*asynchronous activity|^Bail out!/.test(text)) findings.other(text);
    else if (text.startsWith('# ')) printed = [...printed.slice(-40), text];
  };
};

const DURATION = / \([\d.]+ms\)( # .*)?$/;

/** node:test's spec reporter. Its tree has the suites, and the list at its end has the files. */
export const spec: Reader = (findings) => {
  const levels: Level[] = [];
  /** By the first line of a title, in order. A group whose child failed is not a failure of its own. */
  const failed = new Map<string, { parents: Level[]; isGroup: boolean }[]>();
  let pending = 0;
  let printed: string[] = [];
  let isListing = false;
  let entry: { location: string; lines: string[] } | undefined;
  let isExplaining = false;

  function inTree(line: string): void {
    const [, spaces, mark, rest = ''] = /^( {0,200})([▶✔✖⚠﹣]) (.*)$/s.exec(line) ?? [];
    if (spaces === undefined) return void (printed = [...printed.slice(-40), line]);
    const title = rest.replace(DURATION, '');
    const own = leave(levels, spaces.length);
    // Before Node 20.13, a group's closing line began as its opening line does.
    if (mark === '▶' && title === rest && levels.length < DEEPEST)
      levels.push({ indent: spaces.length, title });
    if (mark === '✖' && !DURATION.exec(rest)?.[1] && pending++ < MOST_PENDING) {
      const isGroup = own?.title === title && own.hasFailedChild === true;
      failed.set(title, [...(failed.get(title) ?? []), { parents: [...levels], isGroup }]);
      for (const level of levels) level.hasFailedChild = true;
      if (/\.[cm]?[jt]sx?$/.test(title)) for (const it of printed) findings.explains(it);
    }
    printed = [];
  }

  function endEntry({ location, lines }: NonNullable<typeof entry>): void {
    const whole = lines.join('\n');
    entry = undefined;
    isExplaining = whole.startsWith('✖ ') && !DURATION.exec(whole)?.[1];
    if (!isExplaining) return;
    const title = whole.slice(2).replace(DURATION, '');
    const { parents = [], isGroup } = failed.get(title.split('\n')[0] ?? '')?.shift() ?? {};
    if (!isGroup) report(findings, parents, title, location);
  }

  return (line) => {
    if (line === '✖ failing tests:') return void (isListing = true);
    if (!isListing) return inTree(line);
    if (entry && entry.lines.length > 0 && line.startsWith('  ')) endEntry(entry);
    if (entry) {
      if (entry.lines.push(line) > LONGEST_TITLE_LINES || DURATION.test(line)) endEntry(entry);
    } else if (line.startsWith('test at ')) entry = { location: line.slice('test at '.length), lines: [] };
    else if (line.startsWith('  ')) {
      if (isExplaining) findings.explains(line);
    } else if (line !== '') {
      isListing = false;
      inTree(line);
    }
  };
};
