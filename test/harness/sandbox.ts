import { delimiter, dirname } from 'node:path';
import { findSandbox } from '@steward/process';

const search = await findSandbox();

/** Undefined where no sandbox can be made. The tests' projects then do without one. */
export const sandboxProgram = search.outcome === 'found' ? search.program : undefined;

/** For `initProject`. It is empty wherever the default works. */
export const sandboxFallback = sandboxProgram ? {} : { sandbox: false };
/** The same, for `steward init`. */
export const sandboxFallbackFlags = sandboxProgram ? [] : ['--no-sandbox'];

/** For `test.each`: the settings of a project with the default sandbox, and of one that has opted out. */
export const sandboxModes: [string, { sandbox?: boolean }][] = [['without a sandbox', { sandbox: false }]];
if (sandboxProgram) sandboxModes.unshift(['in the sandbox', {}]);

/** The sandbox's program may be in this user's cache, which a runner with another home does not find. */
export const pathWithSandbox = [process.env.PATH, sandboxProgram && dirname(sandboxProgram)]
  .filter(Boolean)
  .join(delimiter);
