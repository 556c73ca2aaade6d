import { mkdtemp, rm } from 'node:fs/promises';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { copiesOf } from '../programs';
import { runCommand } from '../run-command';
import { SEATBELT } from './seatbelt';

/** `problem` is whole sentences, with the cause and how to mend it. */
export type SandboxSearch = { outcome: 'found'; program: string } | { outcome: 'unusable'; problem: string };

const PROBE_TIMEOUT_MS = 60_000;

/** Finds the program that can make a sandbox on this machine, by making one. */
export async function findSandbox(): Promise<SandboxSearch> {
  const isMac = process.platform === 'darwin';
  const refusals = [];
  for (const program of isMac ? [SEATBELT] : copiesOf('bwrap')) {
    const refusal = await probe(program);
    if (refusal === undefined) return { outcome: 'found', program };
    const remedy = isMac ? 'Start Steward outside any other sandbox.' : linuxRemedy(program, refusal);
    refusals.push(`${program} fails (${refusal}). ${remedy}`);
  }
  const [
    problem = 'bubblewrap is not installed. Install the package "bubblewrap", so that `bwrap` is on the PATH.',
  ] = refusals;
  return { outcome: 'unusable', problem };
}

async function probe(program: string): Promise<string | undefined> {
  const recordsDir = await mkdtemp(join(tmpdir(), 'steward-probe-'));
  try {
    const sandbox = { program, writable: [], hidden: [], hosts: ['localhost:443'] };
    const how = { cwd: '/', env: {}, secrets: [], timeoutMs: PROBE_TIMEOUT_MS };
    const result = await runCommand({
      command: program === SEATBELT ? 'git --version' : ':',
      ...how,
      recordsDir,
      sandbox,
    });
    return result.outcome === 'exited' && result.exitCode === 0 ? undefined : result.output || result.outcome;
  } catch (error) {
    return (error as Error).message;
  } finally {
    await rm(recordsDir, { recursive: true, force: true });
  }
}

function linuxRemedy(program: string, refusal: string): string {
  const setting = (name: string) => {
    const file = `/proc/sys/${name.replace('.', '/')}`;
    return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  };
  if (
    process.env.KUBERNETES_SERVICE_HOST ||
    ['/.dockerenv', '/run/.containerenv'].some((it) => existsSync(it))
  )
    return 'This container must be allowed to make user namespaces and mount /proc. In the chart set runner.allowSandbox=true, and for Compose add deploy/compose.sandbox.yml. See "Isolation" in docs/reference/deployment.md.';
  if (setting('kernel.apparmor_restrict_unprivileged_userns') === '1' && /permi/i.test(refusal)) {
    const cause = 'AppArmor forbids it to make user namespaces.';
    // A profile for a file that the user can replace would be one for every program.
    if (statSync(program).uid !== 0) return `${cause} Install the system's own: sudo apt install bubblewrap`;
    const profile = `abi <abi/4.0>, profile bwrap ${realpathSync(program)} flags=(unconfined) { userns, }`;
    return `${cause} Allow that with: echo '${profile}' | sudo tee /etc/apparmor.d/steward-bwrap && sudo systemctl reload apparmor`;
  }
  const off = ['user.max_user_namespaces', 'kernel.unprivileged_userns_clone'].find(
    (it) => setting(it) === '0',
  );
  return off
    ? `User namespaces are turned off. Turn them on with: sudo sysctl ${off}=${off.includes('max') ? 15000 : 1}`
    : 'Allow it to make user namespaces, which a security profile may forbid.';
}
