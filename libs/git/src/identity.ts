import { git } from './git';

export interface Person {
  name: string;
  email: string;
}

/** The committer of what a runner commits on an agent's behalf. Nobody wrote the messages of those commits. */
export const RUNNER: Person = { name: 'Steward', email: 'runner@steward.invalid' };

/** Who the user commits as in `directory`, unless git would have to guess it from the host's name. */
export async function committerIn(directory: string): Promise<Person | undefined> {
  const env = Object.fromEntries(
    ['GIT_COMMITTER_NAME', 'GIT_COMMITTER_EMAIL'].flatMap((name) => {
      const value = process.env[name];
      return value ? [[name, value]] : [];
    }),
  );
  const config = { 'user.useConfigOnly': 'true' };
  const { stdout } = await git(directory, ['var', 'GIT_COMMITTER_IDENT'], { env, config, accept: [128] });
  const [, name, email] = /^(.+) <(.+)> /.exec(stdout) ?? [];
  return name && email ? { name, email } : undefined;
}
