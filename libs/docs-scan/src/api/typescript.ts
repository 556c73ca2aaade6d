import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { attempt } from '@steward/folder';
import type * as TypeScript from 'typescript';

let loaded: typeof TypeScript | undefined;

/** The compiler is slow to load, which a scan with no code to read is spared. */
export function typescript(): typeof TypeScript {
  return (loaded ??= load());
}

/** From V8's code cache, if the build wrote one for this version. The wrapper must be the build's. */
function load(): typeof TypeScript {
  const require = createRequire(import.meta.url);
  const { version } = require('typescript/package.json') as { version: string };
  const cachedData = attempt(() => readFileSync(new URL(`./typescript-${version}.cache`, import.meta.url)));
  if (!cachedData) return require('typescript') as typeof TypeScript;
  const filename = require.resolve('typescript');
  const source = `(function(module,require,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  const run = new Script(source, { filename, cachedData }).runInThisContext() as (...args: unknown[]) => void;
  const module = { exports: {} };
  run(module, createRequire(filename), filename, dirname(filename));
  return module.exports as typeof TypeScript;
}
