import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installationOf } from '@steward/process';
import { parse } from 'jsonc-parser';
import { ownFiles, read, topFolders } from './project';
import type { Job, Project, Tool } from './tool';

type Manifest = Partial<Record<string, Record<string, unknown> | null>> | null | undefined;

const env = () => ({
  npm_config_offline: 'true',
  npm_config_update_notifier: 'false',
  NO_UPDATE_NOTIFIER: '1',
  COREPACK_ENABLE_NETWORK: '0',
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  NX_DAEMON: 'false',
  // jiti loads configuration written in TypeScript, and would keep copies in node_modules/.cache.
  JITI_FS_CACHE: 'false',
  JITI_CACHE: 'false',
});

/** A tool that runs only from the project's own node_modules. */
export function nodeTool(
  name: string,
  describe: (project: Project, folder: string) => Pick<Job, 'exitCodes' | 'parse'> & { args: string[] },
): Tool {
  return {
    name,
    plan(project) {
      const manifests = ownFiles(project, /^package\.json$/);
      const jobs = topFolders(manifests).flatMap((folder) => {
        const program = join(project.root, folder, 'node_modules', '.bin', name);
        if (!existsSync(program)) return [];
        const modules = [folder, '.'].map((it) => join(project.root, it, 'node_modules'));
        const readable = [...modules, ...installationOf(program)];
        const { args, ...job } = describe(project, folder);
        return { ...job, folder, command: [program, ...args], env, sandboxed: { readable } };
      });
      if (jobs.length > 0) return jobs;
      const declaring = manifests.find((path) => declares(parse(read(project, path)) as Manifest, name));
      return declaring ? { absent: `${declaring} declares it, but it is not installed` } : [];
    },
  };
}

function declares(manifest: Manifest, name: string): boolean {
  return ['dependencies', 'devDependencies', 'optionalDependencies'].some(
    (section) => manifest?.[section]?.[name] !== undefined,
  );
}
