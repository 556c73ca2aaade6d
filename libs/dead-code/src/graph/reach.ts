import { isStyle } from '../project/kinds';
import type { Edge, Graph } from './graph';

const ALL = '*';
const EVERYTHING = [ALL];

/** A file on the way from an entry point, and the step that led to it. A barrel has one for each use of it. */
interface Step {
  path: string;
  from?: Step;
}

type Visit = Step & { names: string[] };

/** `from` is the place of the step before, or why a route starts here. A file's first step is the one that reached it. */
export type Routes = [path: string, from: number | 'entry' | 'unchecked'][];

/** Which files, and which of their exports, are reached from those that it is given. */
export class Reach {
  readonly #used = new Map<string, Set<string>>();
  readonly #provided = new Map<string, Set<string>>();
  /** Files that a reached barrel loads, whether or not anything takes their exports. */
  readonly #loaded = new Map<string, Step>();
  readonly #firstSteps = new Map<string, Step>();

  constructor(private readonly graph: Graph) {}

  has(path: string): boolean {
    return this.#used.has(path);
  }

  uses(path: string, name: string): boolean {
    const used = this.#used.get(path);
    return used !== undefined && (used.has(ALL) || used.has(name));
  }

  /** Returns the files that are newly reached. `cause` is a reached file without which these would not be. */
  add(paths: Iterable<string>, names = EVERYTHING, cause = ''): string[] {
    const fresh: string[] = [];
    let pending = [...paths].map((path): Visit => ({ path, names, from: this.#firstSteps.get(cause) }));
    while (pending.length > 0) {
      for (const visit of pending) {
        if (!this.has(visit.path)) {
          fresh.push(visit.path);
          this.#firstSteps.set(visit.path, visit);
        }
        this.#take(visit, pending);
      }
      pending = [...this.#loaded].flatMap(([path, from]) =>
        this.#acts(path) ? { path, names: [], from } : [],
      );
      this.#loaded.clear();
    }
    return fresh;
  }

  routes(): Routes {
    const places = new Map([...this.#firstSteps.values()].map((step, place) => [step, place]));
    const routes: Routes = [];
    for (const { path, from } of places.keys()) {
      if (from && !places.has(from)) places.set(from, places.size);
      routes.push([
        path,
        (from && places.get(from)) ?? (this.graph.entries.files.has(path) ? 'entry' : 'unchecked'),
      ]);
    }
    return routes;
  }

  /** Whether a file exports a name, itself or through `export *`. */
  provides(path: string, name: string): boolean {
    let names = this.#provided.get(path);
    if (!names) {
      this.#provided.set(path, (names = new Set()));
      const files = new Set([path]);
      for (const file of files) {
        for (const { name: own } of this.graph.project.facts(file).exports ?? [{ name: ALL }]) names.add(own);
        for (const { exported, to } of this.#edges(file)) if (exported === ALL) files.add(to);
        // All of another package's names may be any.
        for (const { exported, specifier } of this.graph.project.facts(file).reexports ?? [])
          if (exported !== ALL || !this.#edges(file).some((it) => it.specifier === specifier))
            names.add(exported);
      }
    }
    return names.has(ALL) || names.has(name);
  }

  #edges(path: string): Edge[] {
    return this.graph.links.get(path)?.edges ?? [];
  }

  #take(from: Visit, pending: Visit[]): void {
    const { path, names: taken } = from;
    const isFirst = !this.has(path);
    const used = this.#used.get(path) ?? new Set();
    this.#used.set(path, used);
    const fresh = used.has(ALL) ? [] : taken.filter((name) => !used.has(name));
    if (!isFirst && fresh.length === 0) return;
    for (const name of fresh) used.add(name);
    const wants = (name: string) => fresh.includes(ALL) || fresh.includes(name);

    for (const { to, names = EVERYTHING, exported, owner } of this.#edges(path)) {
      if (this.#used.get(to)?.has(ALL)) continue;
      if (exported === ALL) {
        const passed = fresh.filter((name) => name === ALL || this.provides(to, name));
        if (passed.length > 0) pending.push({ path: to, names: passed, from });
      } else if (exported !== undefined ? wants(exported) : owner !== undefined ? wants(owner) : isFirst)
        pending.push({ path: to, names, from });
      if (exported !== undefined && isFirst) this.#loaded.set(to, from);
    }
  }

  /** Whether loading a file that is not reached does something, there or in what it alone loads. */
  #acts(top: string): boolean {
    const files = new Set([top]);
    for (const file of files) {
      if (this.has(file)) continue;
      if (this.graph.project.facts(file).acts || (isStyle(file) && !file.includes('.module.'))) return true;
      for (const { to, specifier } of this.#edges(file)) if (specifier !== undefined) files.add(to);
    }
    return false;
  }
}
