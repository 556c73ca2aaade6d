import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';
import { failureReader, filesIn, findSuspects } from '.';
import type { ReadOptions } from './read';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-evidence-')));
afterAll(() => rmSync(dir, { recursive: true }));

export function checkout(sources: Record<string, string | Buffer> = {}) {
  const root = mkdtempSync(join(dir, 'a checkout-'));
  for (const [path, content] of Object.entries(sources)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }

  /** In the output, ROOT stands for the checkout's path. */
  function read(output: string, options: Partial<ReadOptions> = {}) {
    const reader = failureReader();
    const text = output.replaceAll('ROOT', root);
    for (let at = 0; at < text.length; at += 50_001) reader.write(text.slice(at, at + 50_001));
    const files = filesIn(root);
    const failure = reader.finish({ files, since: 0, secrets: [], ...options });
    /** Each path is a change of its own. */
    const suspects = (...paths: string[]) =>
      findSuspects(
        failure,
        paths.map((path) => ({ taskId: path, paths: [path] })),
        files,
      ).map(({ path, cause }) => `${cause} ${path}`);
    return { ...failure, names: failure.tests.map(({ file, name }) => `${file}: ${name}`), suspects };
  }
  return { root, read };
}
