import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { readPlaybook } from '@steward/playbook';

async function readAll() {
  // From the bundle, which is in dist/.
  const folder = new URL('../playbooks/', import.meta.url);
  const playbooks = (await readdir(folder)).map(async (file) => {
    const content = await readFile(new URL(file, folder), 'utf8');
    const { title, tags, steps, variables } = await readPlaybook(content);
    return { id: `built-in:${basename(file, '.md')}`, title, content, tags, steps, variables };
  });
  return Promise.all(playbooks);
}

let known: Awaited<ReturnType<typeof readAll>> | undefined;

export const builtInPlaybooks = async () => (known ??= await readAll());
