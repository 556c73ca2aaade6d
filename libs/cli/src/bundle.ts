// An `import` of Node's modules would load all that they export lazily.
const { readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { Script } = process.getBuiltinModule('node:vm');

/**
 * Runs a program's bundle from V8's code cache, which the build wrote. Compiling it would take longer than most
 * commands do. Another version of Node ignores the cache and compiles.
 */
export function runBundle(name: 'cli-program' | 'scan-program' | 'cleanup-program' | 'upkeep-program'): void {
  const program = new URL(`./${name}.js`, import.meta.url);
  const script = new Script(readFileSync(program, 'utf8'), {
    filename: program.href,
    cachedData: readFileSync(new URL(`./${name}.cache`, import.meta.url)),
  });
  const main = script.runInThisContext() as (require: NodeJS.Require, url: string) => void;
  main(createRequire(program), program.href);
}
