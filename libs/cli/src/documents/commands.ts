import { Option, type Command } from '@commander-js/extra-typings';
import { InvalidInputError } from '@steward/sdk';
import { define } from '../define';
import { readText } from '../input/files';
import { integer } from '../input/values';
import type { Invocation } from '../invocation';
import { note, plain } from '../output/text';
import { addDocsCommands } from './docs';
import { documentLine, renderDocument, renderDocuments, renderHits } from './render';

const fileOption = () =>
  new Option('--file <path>', 'read the text from a file, or from standard input for -').conflicts('content');

/** An empty file is more often a failed export than meant to blank a document. */
async function textOf(file: string | undefined): Promise<string> {
  const text = !file && process.stdin.isTTY ? '' : await readText(file ?? '-');
  if (text !== '') return text;
  throw new InvalidInputError(
    file && file !== '-'
      ? `${file} is empty. To store no text, give --content "".`
      : 'no text was given. Give --content, --file, or the text on standard input.',
  );
}

export function addDocumentCommands(program: Command, cli: Invocation): void {
  const document = define(program, 'document', 'Keep shared Markdown documents, with every version.');

  define(
    document,
    'create',
    'Create a document. Without --content or --file, its text is standard input.',
    'steward document create --title "Release steps" --category runbook --file release.md',
  )
    .requiredOption('--title <title>', 'unique in the project')
    .option('--category <name>', 'its group in `docs dir` (default: general)')
    .option('--content <text>', 'its text')
    .addOption(fileOption())
    .action(async ({ file, ...flags }) => {
      const content = flags.content ?? (await textOf(file));
      cli.print(await (await cli.project()).createDocument({ ...flags, content }), documentLine);
    });

  define(
    document,
    'update',
    'Store a new version. If no flag changes anything, its text is standard input.',
    'steward document update "Release steps" --file release.md --base-version 3',
  )
    .argument('<document>', 'its id or title')
    .option('--title <title>', 'a new title')
    .option('--category <name>', 'a new category')
    .option('--content <text>', 'its new text')
    .addOption(fileOption())
    .option('--base-version <n>', 'the version that you edited: refuse if there is a newer one', integer)
    .action(async (name, { file, ...flags }) => {
      if (file || (flags.title ?? flags.category ?? flags.content) === undefined)
        flags.content = await textOf(file);
      cli.print(await (await cli.project()).updateDocument(name, flags), documentLine);
    });

  define(document, 'show', 'Show a document.', 'steward document show "Release steps" --raw > release.md')
    .argument('<document>', 'its id or title')
    .option('--version <n>', 'an earlier version', integer)
    .option('--raw', 'only its text, exactly as stored unless it goes to a terminal')
    .action(async (name, { raw, version }) => {
      const found = await (await cli.project()).getDocument(name, { version });
      const { content = '' } = found;
      if (raw && !cli.json) process.stdout.write(process.stdout.isTTY ? plain(content) : content);
      else cli.print(found, renderDocument);
    });

  define(document, 'list', 'List the documents, by category and title.')
    .option('--all', 'archived ones too')
    .option('--limit <n>', 'at most this many (default: all)', integer)
    .action(async ({ all: withArchived, limit }) => {
      cli.print(await (await cli.project()).listDocuments({ withArchived, limit }), (all) =>
        renderDocuments(all, 'ID'),
      );
    });

  define(document, 'history', "List a document's versions, oldest first.")
    .argument('<document>', 'its id or title')
    .action(async (name) => {
      cli.print(await (await cli.project()).listDocumentVersions(name), (all) =>
        renderDocuments(all, 'VERSION'),
      );
    });

  define(
    document,
    'search',
    'Find documents by their words, best first.',
    'steward document search rolling back a release',
  )
    .argument('<query...>', 'words to look for')
    .option('--limit <n>', 'at most this many (default: 10)', integer)
    .action(async (words, { limit = 10 }) => {
      if (limit < 1) throw new InvalidInputError('--limit must be 1 or more');
      const hits = await (await cli.project()).searchDocuments(words.join(' '), { limit: limit + 1 });
      cli.print(hits.slice(0, limit), renderHits);
      if (hits.length > limit && !cli.json) note('More documents match. Raise --limit to see them.');
    });

  define(document, 'archive', 'Take a document out of lists and searches. Its versions stay.')
    .argument('<document>', 'its id or title')
    .option('--undo', 'bring it back')
    .action(async (name, { undo }) => {
      cli.print(await (await cli.project()).updateDocument(name, { archived: !undo }), documentLine);
    });

  addDocsCommands(program, cli);
}
