import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Option, type Command } from '@commander-js/extra-typings';
import type { Storage, Summary } from '@steward/backup';
import { defaultHome } from '@steward/local-access';
import { InvalidInputError, RefusedError } from '@steward/sdk';
import { define } from '../define';
import { interruption } from '../interruption';
import type { Invocation } from '../invocation';
import { remoteAddress } from './current';

export function addDataCommands(program: Command, cli: Invocation): void {
  const report = (verb: string, summary: Summary) =>
    cli.print(summary, ({ file, projects, records, notes }) =>
      [
        `${verb} ${file}: ${projects} project${projects === 1 ? '' : 's'}, ${records} records.`,
        ...notes,
      ].join('\n'),
    );

  define(
    program,
    'backup',
    'Save all records and mirrors, with the unlanded branches, in one file. The stack may be running. It reads the local stack, or STEWARD_MONGODB_URL and STEWARD_DATA_DIR.',
    'steward backup monday.tar.gz',
  )
    .argument('[file]', 'a new file (default: steward-<time>.tar.gz)')
    .option('--with-key', "put the key to the projects' secrets in the file too")
    .action(async (name, { withKey }) => {
      const file = name ?? `steward-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.tar.gz`;
      const { backUp } = await import('@steward/backup');
      const signal = interruption(new RefusedError('it was interrupted, and no backup was written'));
      report(
        'Saved',
        await withStorage('read', (storage) => backUp(storage, resolve(file), { withKey, signal })),
      );
    });

  define(
    program,
    'restore',
    'Fill a stopped stack that has no data from a backup.',
    'STEWARD_HOME=~/restored steward restore monday.tar.gz',
  )
    .argument('<file>', 'what "steward backup" wrote')
    .option('--key-file <file>', "the key to the backup's secrets, if it is no longer where it was")
    .addOption(
      new Option('--without-secrets', 'go on without that key, and list what must be set again').conflicts(
        'keyFile',
      ),
    )
    .action(async (file, options) => {
      const { restore } = await import('@steward/backup');
      report('Restored', await withStorage('write', (storage) => restore(storage, resolve(file), options)));
    });

  define(
    program,
    'migrate',
    'Bring the databases at STEWARD_MONGODB_URL up to date. Each service does this too when it starts.',
  ).action(async () => {
    await import(fileURLToPath(new URL('./migrate.js', import.meta.url)));
  });
}

async function withStorage(
  use: 'read' | 'write',
  work: (storage: Storage) => Promise<Summary>,
): Promise<Summary> {
  const {
    STEWARD_MONGODB_URL: mongodbUrl,
    STEWARD_DATA_DIR: dataDir,
    STEWARD_SECRET_KEY: secretKey,
  } = process.env;
  if (mongodbUrl && dataDir) return work({ mongodbUrl, dataDir, secretKey });
  if (mongodbUrl || process.env.STEWARD_ADDRESS || remoteAddress()) {
    throw new InvalidInputError(
      'for a stack that is not local, run this where its git service runs, with STEWARD_MONGODB_URL and STEWARD_DATA_DIR. For the local one, unset STEWARD_ADDRESS and run `steward logout`.',
    );
  }
  return (await import('@steward/local-stack')).withStorage(defaultHome(), use, work);
}
