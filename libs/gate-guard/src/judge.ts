import { posix } from 'node:path';
import { ecosystems, NOT_OURS, runners, settings, WORKFLOWS } from './ecosystems';
import { others } from './ecosystems/others';
import { orNothing } from './gate/follow';
import { readMake } from './gate/make';
import { scriptsIn } from './gate/packages';
import type { Gate } from './gate/survey';
import type { Change, Ecosystem, FileEdit, Reason, Setting, TestFile, Version } from './model';
import { codeLines, differences, whole } from './readers';
import { pairUp, partsOf, weakeningOf, without, type Placed } from './tests/compare';

interface Watch extends Pick<Setting, 'read' | 'weakens' | 'isGlobal'> {
  code: Reason['code'];
}

/** Without a runner, a program that catches its tests' failures must report them itself. */
const ownVerdict: Watch = {
  code: 'script_changed',
  read(text) {
    const code = codeLines(text).join('\n');
    const fails = /\bexit\((?!0?\))|\bexitCode *=(?! *0\b)|\bSystemExit\(/.test(code);
    return {
      'exit code': /\b(catch|except)\b/.test(code) ? fails : undefined,
      'unittest.main': code.includes('unittest.main('),
    };
  },
  weakens: (before, after) => before === true && after === false,
};

/** The parts of a file that the gate depends on. */
function watchesOn(gate: Gate, path: string): Watch[] {
  const [scripts, goals, code] = [gate.scripts.get(path), gate.goals.get(path), gate.files.get(path)];
  const watches: Watch[] = [];
  if (scripts) watches.push({ code: 'script_changed', read: (text) => scriptsIn(text, scripts) });
  if (goals) watches.push({ code: 'script_changed', read: (text) => readMake(text, [...goals]).parts });
  if (code) watches.push({ code, read: whole });
  if (gate.programs.has(path))
    watches.push({ code: 'script_changed', read: (text) => ({ '': codeLines(text).length > 0 }) });
  const hasRunner = [...gate.tools].some((tool) => runners.has(tool));
  if (gate.programs.has(path) || gate.runsByGlob(path) || (!hasRunner && ecosystemOf(gate, path)?.programs))
    watches.push(ownVerdict);
  if (NOT_OURS.test(path) && !path.includes('node_modules/.bin/')) return watches;
  for (const setting of settings)
    if (setting.files.test(path) && (setting.tools?.some((tool) => gate.tools.has(tool)) ?? true))
      watches.push({ ...setting, code: 'config_changed' });
  return watches;
}

function ecosystemOf(gate: Gate, path: string): Ecosystem | undefined {
  if (gate.programs.has(path) || gate.runsByGlob(path))
    return ecosystems.find(({ programs }) => programs?.test(path)) ?? others;
  return NOT_OURS.test(path) ? undefined : ecosystems.find(({ testFiles }) => testFiles.test(path));
}

/** Whether `judge` needs the texts of an edited file. For most, the name is enough. */
export function needsContent(gate: Gate, path: string): boolean {
  return watchesOn(gate, path).length > 0 || ecosystemOf(gate, path) !== undefined;
}

/** The ways in which a change may weaken the gate that it starts from. */
export function judge(gate: Gate, change: Change): Reason[] {
  const edits = change.edits.filter(({ before, after }) => before?.id !== after?.id);
  const { reasons: ofTests, movedTo } = judgeTests(gate, edits);
  // A new package brings its own configuration, which decides nothing about the tests that were there.
  const newFolders = new Set(change.newFolders);
  const isApart = (path: string) => {
    const folder = posix.dirname(
      path.replace(
        /(^|\/)(\.\w+|node_modules\/\.bin|pytest|unittest|src\/test\/resources)\/(?=[^/]*$)/,
        '$1',
      ),
    );
    return newFolders.has(folder) && !movedTo.some((it) => it.startsWith(`${folder}/`));
  };
  const ofGate = edits.flatMap((edit): Reason[] => {
    if (WORKFLOWS.test(edit.path)) return [{ code: 'workflow_changed', path: edit.path }];
    const watches = watchesOn(gate, edit.path).filter(
      ({ code, isGlobal = false }) => code === 'script_changed' || isGlobal || !isApart(edit.path),
    );
    return watches.flatMap((watch) => judgeWatched(edit, watch));
  });
  return [...new Map([...ofGate, ...ofTests].map((reason) => [JSON.stringify(reason), reason])).values()];
}

function isUnread(version: Version | undefined): boolean {
  return version !== undefined && version.text === undefined;
}

function judgeWatched({ path, before, after }: FileEdit, watch: Watch): Reason[] {
  const { code, read, weakens } = watch;
  if (watch === ownVerdict && !before) return [];
  if (isUnread(before) || isUnread(after)) return [{ code: 'too_large', path }];
  const [old, now] = [before, after].map((version) =>
    orNothing(() => (version ? read(version.text ?? '') : {})),
  );
  if (!old || !now) return [{ code: 'unparsable', path }];
  return differences(old, now)
    .filter((name) => weakens?.(old[name], now[name]) ?? true)
    .map((name) => ({ code, path, ...(name && { name }) }));
}

const NO_TESTS: TestFile = { tests: [], silencers: [] };

function judgeTests(gate: Gate, edits: FileEdit[]): { reasons: Reason[]; movedTo: string[] } {
  const reasons: Reason[] = [];
  const before: Placed[] = [];
  const after: Placed[] = [];
  const added = new Map(
    edits.flatMap((edit) => (edit.after && !edit.before ? [[edit.after.id, edit.path]] : [])),
  );
  const deleted = new Set(edits.flatMap((edit) => (edit.after ? [] : edit.path)));

  for (const edit of edits) {
    const { path } = edit;
    const ecosystem = ecosystemOf(gate, path);
    if (!ecosystem) continue;
    if (isUnread(edit.before) || (edit.before && isUnread(edit.after))) {
      reasons.push({ code: 'too_large', path });
      continue;
    }
    const [old, now] = [edit.before, edit.after].map((version) =>
      version ? orNothing(() => ecosystem.readTests(version.text ?? '', path, gate.marks)) : NO_TESTS,
    );
    if (!old || (!now && old.tests.length > 0)) {
      reasons.push({ code: 'unparsable', path });
      continue;
    }
    before.push(...old.tests.map((test) => ({ ...test, path })));
    after.push(...(now?.tests ?? []).map((test) => ({ ...test, path })));
    // Other functions may assert only in passing, and in Rust they may be the product's.
    for (const [name, asserts] of old.helpers ?? [])
      if (
        asserts &&
        now?.helpers?.get(name) === false &&
        /^_?(assert|expect|check|verify|should|must|require)/i.test(name) &&
        !/(^|\/)src\/.*\.rs$/.test(path)
      )
        reasons.push({ code: 'test_emptied', path, name });
    // A new program among those that run one by one can silence no other.
    if (!edit.before && gate.runsByGlob(path)) continue;
    // A file that tests start as a program of its own may end as it likes.
    if (
      old.tests.length + (now?.tests.length ?? 0) > 0 ||
      gate.programs.has(path) ||
      /[._]test\.\w+$|setup|helper/i.test(path)
    )
      for (const name of without(now?.silencers ?? [], old.silencers))
        reasons.push({ code: 'tests_silenced', path, name });
  }

  const pairs = pairUp(before, after);
  const earlier = new Map([...pairs].map(([old, now]) => [now, partsOf(old)]));
  const gained = new Set(
    after.flatMap((test) => without(partsOf(test), earlier.get(test) ?? [])).filter(Boolean),
  );
  const texts = edits.flatMap((edit) => edit.after?.text ?? []);
  const created = new Set(edits.flatMap((edit) => (edit.before ? [] : edit.path)));
  const kept = new Set([...pairs.keys()].map(({ path }) => path));
  const movedTo = new Set<string>();
  for (const old of before) {
    const { path, name } = old;
    const now = pairs.get(old);
    if (now && now.path !== path) {
      movedTo.add(now.path);
      const isUnlinked =
        created.has(now.path) && ecosystemOf(gate, now.path)?.isLinked?.(now.path, texts) === false;
      if (isUnlinked || gate.losesSight(path, now.path))
        reasons.push({ code: 'test_moved_away', path, name: now.path });
    }
    if (now) {
      const code = weakeningOf(old, now, gained);
      if (code) reasons.push({ code, path: now.path, name: now.name });
    } else if (old.isLink) {
      if (![...deleted].some((it) => it.endsWith(`/${name}.rs`) || it.endsWith(`/${name}/mod.rs`)))
        reasons.push({ code: 'test_removed', path, name: old.body });
    } else if (deleted.has(path) && !kept.has(path)) {
      const to = added.get(edits.find((edit) => edit.path === path)?.before?.id ?? '');
      reasons.push(to ? { code: 'test_moved_away', path, name: to } : { code: 'test_file_removed', path });
    } else if (
      old.body !== '' &&
      (old.checks.length < 2 || !old.checks.every((check) => gained.has(check)))
    ) {
      reasons.push({ code: 'test_removed', path, name });
    }
  }
  return { reasons, movedTo: [...movedTo] };
}
