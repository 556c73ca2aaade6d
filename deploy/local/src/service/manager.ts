import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** What a service manager runs. */
export interface Job {
  /** Differs from home to home. */
  name: string;
  start: string[];
  stop: string[];
  env: Record<string, string>;
  log: string;
}

/** A user's service manager. It runs `up` once at each login and restarts nothing, so `down` stays down. */
export interface Manager {
  name: 'systemd' | 'launchd';
  program: string;
  fileOf: (name: string) => string;
  render: (job: Job) => string;
  /** Throws unless the user's manager answers. */
  probe: () => Promise<unknown>;
  enable: (name: string) => Promise<unknown>;
  start: (name: string) => Promise<unknown>;
  /** Leaves a running stack running. */
  disable: (name: string) => Promise<unknown>;
  /** Called once the file is gone. */
  reload?: () => Promise<unknown>;
}

export async function control(program: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(program, args).catch((cause: unknown) => {
    const { stderr, message } = cause as Error & { stderr?: string };
    throw new Error(`\`${program} ${args.join(' ')}\` failed: ${stderr?.trim() || message}`, { cause });
  });
}
