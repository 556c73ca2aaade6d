import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { nameOf, parentOf, pathOf } from '@steward/folder';
import { parse } from '../facts/syntax';
import type { Analysis } from '../findings/analysis';
import { takersOf } from '../findings/exports';
import { fontUtilitiesOf, isTheme } from '../findings/fonts';
import { isScript } from '../project/kinds';
import { fieldsOf, manifestOf, type Package } from '../project/packages';
import { CleanupError, describe, type Suspect } from '../report';
import { managerOf } from './checks';
import { cut, listItem } from './cuts';
import { removeForeign } from './foreign';
import type { IsLoaded } from './foreign/source';
import { prunePnpmLock, pruneYarnLock } from './lockfiles';
import { removeExport, removeReexport } from './script';

/** The new text of each file, or none for a file that goes. */
export type Plan = Map<string, string | undefined>;

/** Works out what removing these findings changes, and changes nothing. */
export async function planRemoval({ graph, liveness }: Analysis, suspects: Suspect[]): Promise<Plan> {
  const { project, incoming } = graph;
  const plan: Plan = new Map(
    suspects.flatMap(({ path, symbol }) => (symbol === undefined ? [[path, undefined]] : [])),
  );

  async function edit(path: string, change: (text: string) => string | Promise<string>): Promise<void> {
    if (plan.has(path) && plan.get(path) === undefined) return;
    const text = plan.get(path) ?? exactText(project.root, path);
    const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
    const edited = await change(text.slice(mark.length));
    if (isScript(path) && parse(path, edited).errors.length > 0)
      throw new CleanupError(`${path} would no longer parse. Remove the code by hand.`);
    plan.set(path, mark + edited);
  }

  for (const suspect of suspects) {
    const { path, symbol } = suspect;
    const own = project.facts(path).exports?.find(({ name }) => name === symbol);
    if (symbol === undefined || own) {
      const passed =
        symbol === undefined
          ? (incoming.get(path) ?? []).filter(({ exported }) => exported !== undefined)
          : [];
      for (const { from, specifier = '' } of passed)
        await edit(from, (text) => removeReexport(from, text, specifier));
      for (const name of symbol === undefined ? namesOf(path) : [symbol])
        for (const { from, specifier, exported } of takersOf(graph, liveness.reach, path, name).passes)
          if (exported !== '*') await edit(from, (text) => removeReexport(from, text, specifier, exported));
    }
    if (symbol === undefined) continue;
    await edit(path, async (text) => {
      const edited = own
        ? removeExport(path, text, symbol, own.usedInside === true, (specifier) =>
            actsOnLoad(path, specifier),
          )
        : await removeOther(path, text, symbol, (imported) => isLoadedBeside(path, imported));
      if (edited === text)
        throw new CleanupError(`${describe(suspect)} cannot be removed by itself. Remove it by hand.`);
      return edited;
    });
    if (nameOf(path) === 'package.json') await pruneLockfile(path, symbol);
  }
  return plan;

  async function pruneLockfile(manifest: string, name: string): Promise<void> {
    const { folder = '', lockfile = '', relock } = managerOf(graph, manifest) ?? {};
    const path = pathOf(folder, lockfile);
    if (lockfile === 'pnpm-lock.yaml')
      await edit(path, (text) => prunePnpmLock(text, relative(folder, parentOf(manifest)), name));
    if (lockfile !== 'yarn.lock' || relock) return;
    const members = graph.packages.all.filter((it) => managerOf(graph, manifestOf(it))?.folder === folder);
    const edited = (it: Package) => plan.get(manifestOf(it))?.replace(/^\uFEFF/, '');
    await edit(path, (text) =>
      pruneYarnLock(
        text,
        members.map((it) => it.manifest),
        members.map((it) => (edited(it) ? fieldsOf(JSON.parse(edited(it) ?? '')) : it.manifest)),
      ),
    );
  }

  /** By a file that is built on every platform. One with `_` in its name may be a test or a platform's. */
  function isLoadedBeside(path: string, imported: string): boolean {
    const isAlwaysBuilt = (other: string) =>
      /^[a-z\d]+\.go$/.test(nameOf(other)) && !/^\/\/(go:| \+)build/m.test(project.read(other) ?? '');
    return [...project.files].some(
      (other) =>
        other !== path &&
        parentOf(other) === parentOf(path) &&
        isAlwaysBuilt(other) &&
        (plan.has(other) ? plan.get(other) : project.read(other))?.includes(`"${imported}"`),
    );
  }

  function actsOnLoad(from: string, specifier: string): boolean {
    const imported = (path: string) =>
      graph.links.get(path)?.edges.filter((edge) => edge.specifier !== undefined) ?? [];
    const loaded = new Set(imported(from).flatMap((edge) => (edge.specifier === specifier ? edge.to : [])));
    for (const path of loaded) for (const { to } of imported(path)) loaded.add(to);
    return [...loaded].some((path) => project.facts(path).acts);
  }

  function namesOf(path: string): string[] {
    const { exports = [{ name: 'default' }], reexports = [] } = project.facts(path);
    return [
      ...exports.map(({ name }) => name),
      ...reexports.map(({ exported }) => exported).filter((it) => it !== '*'),
    ];
  }
}

function exactText(root: string, path: string): string {
  const bytes = readFileSync(join(root, path));
  if (!isUtf8(bytes))
    throw new CleanupError(`${path} is not UTF-8, so it cannot be edited safely. Remove the code by hand.`);
  return bytes.toString();
}

async function removeOther(path: string, text: string, symbol: string, isLoaded: IsLoaded): Promise<string> {
  if (path.endsWith('package.json'))
    return removeProperty(await removeProperty(text, 'dependencies', symbol), 'devDependencies', symbol);
  if (isTheme(path)) {
    const spans = fontUtilitiesOf(path, text).filter(({ name }) => name === symbol);
    return cut(
      text,
      spans.map((span) => listItem(text, span, [])),
    );
  }
  const result = await removeForeign(path, text, symbol, isLoaded);
  if ('problem' in result)
    throw new CleanupError(`${symbol} in ${path} cannot be removed: ${result.problem}`);
  return result.text;
}

async function removeProperty(json: string, section: string, name: string): Promise<string> {
  const { findNodeAtLocation, parseTree } = await import('jsonc-parser');
  const tree = parseTree(json);
  const property = tree && findNodeAtLocation(tree, [section, name])?.parent;
  const spanOf = ({ offset, length }: { offset: number; length: number }) => ({
    start: offset,
    end: offset + length,
  });
  return property
    ? cut(json, [listItem(json, spanOf(property), (property.parent?.children ?? []).map(spanOf))])
    : json;
}
