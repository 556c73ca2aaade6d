import { createInterface } from 'node:readline';
import { present } from '@steward/api';
import { GitError, type Person } from '@steward/git';
import type { Mirror } from '../mirror/mirror';
import type { Tip } from '../mirror/refs';
import { appliesPlainly, DIRECTORY, touchesFile, type Edit, type Entry } from './diffs';

/** A commit without its tree. */
export interface Draft {
  parents: [string, ...string[]];
  author: Person;
  /** Seconds and a time zone, as git stores them. */
  authorDate: string;
  committer: Person;
  /** In seconds. */
  committedAt: number;
  message: string;
}

/** Writes commits through one `git fast-import`, and no refs. Other processes see them after `flush`. */
export interface Importer {
  /** Commits the edits on the first parent's tree, if `accept` agrees to what that has at each path. */
  commitEdits(
    draft: Draft,
    edits: Edit[],
    accept: (edit: Edit, found: Entry) => boolean,
  ): Promise<Tip | undefined>;
  commitTree(draft: Draft, tree: string): Promise<Tip>;
  writeBlob(content: Buffer): Promise<string>;
  flush(): Promise<void>;
  /** Flushes and ends the process. */
  close(): Promise<void>;
}

// A branch that has been reset to nothing is not written.
const BRANCH = 'refs/steward/importing';
const DEADLINE_MS = 600_000;
/** Beyond this, git's own merge is quicker than asking about each path. */
const MOST_PLAIN_EDITS = 500;

/** Commits the edits on the first parent, unless that takes a real merge. */
export async function applyPlainly(
  importer: Importer,
  draft: Draft,
  edits: Edit[],
): Promise<Tip | undefined> {
  return edits.length <= MOST_PLAIN_EDITS ? importer.commitEdits(draft, edits, appliesPlainly) : undefined;
}

export async function withImporter<T>(mirror: Mirror, work: (importer: Importer) => Promise<T>): Promise<T> {
  const importer = startImporter(mirror);
  try {
    return await work(importer);
  } finally {
    await importer.close();
  }
}

export function startImporter(mirror: Mirror): Importer {
  const child = mirror.start(['fast-import', '--quiet', '--done', '--date-format=raw-permissive']);
  const deadline = setTimeout(() => child.kill(), DEADLINE_MS);
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
  child.on('error', (error) => (stderr += error.message));
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
  const failure = async () => {
    const exitCode = await exited;
    return new GitError('fast-import', stderr.trim() || 'it was killed', exitCode ?? undefined);
  };
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  /** The commits that only this process knows, which it must be asked for by mark. */
  const marks = new Map<string, string>();
  let lastMark = 0;

  async function ask(commands: string, count: number): Promise<string[]> {
    child.stdin.write(commands);
    const answers: string[] = [];
    while (answers.length < count) {
      const line = await lines.next();
      if (line.done) throw await failure();
      answers.push(line.value);
    }
    return answers;
  }

  function begin({ parents, author, authorDate, committer, committedAt, message }: Draft): string {
    return [
      `commit ${BRANCH}`,
      `mark :${++lastMark}`,
      `author ${author.name} <${author.email}> ${authorDate}`,
      `committer ${committer.name} <${committer.email}> ${committedAt} +0000`,
      `data ${Buffer.byteLength(message)}`,
      message,
      ...parents.map((parent, index) => `${index === 0 ? 'from' : 'merge'} ${marks.get(parent) ?? parent}`),
      '',
    ].join('\n');
  }

  async function finish(commands: string): Promise<Tip> {
    const [root, id] = await ask(`${commands}ls ""\n\nget-mark :${lastMark}\n`, 2);
    const commit = present(id);
    marks.set(commit, `:${lastMark}`);
    return { commit, tree: present(readEntry(present(root))).slice(DIRECTORY.length + 1) };
  }

  return {
    async commitEdits(draft, edits, accept) {
      // Only inside a commit does `ls` read the tree in memory, so a refusal leaves an unused commit.
      const found = await ask(
        begin(draft) + edits.map(({ path }) => `ls ${quote(path)}\n`).join(''),
        edits.length,
      );
      if (!edits.every((edit, index) => accept(edit, readEntry(present(found[index]))))) {
        child.stdin.write('\n');
        return undefined;
      }
      const files = edits.filter(touchesFile);
      return finish(
        files.map(({ path, after }) => `${after ? `M ${after}` : 'D'} ${quote(path)}\n`).join(''),
      );
    },

    commitTree: (draft, tree) => finish(`${begin(draft)}M ${DIRECTORY} ${tree} ""\n`),

    async writeBlob(content) {
      child.stdin.write(`blob\nmark :${++lastMark}\ndata ${content.length}\n`);
      child.stdin.write(content);
      return present((await ask(`\nget-mark :${lastMark}\n`, 1))[0]);
    },

    async flush() {
      if (marks.size === 0) return;
      await ask(`reset ${BRANCH}\n\ncheckpoint\n\nprogress flushed\n`, 1);
      marks.clear();
    },

    async close() {
      child.stdin.end(`reset ${BRANCH}\n\ndone\n`);
      const exitCode = await exited;
      clearTimeout(deadline);
      if (exitCode !== 0) throw await failure();
    },
  };
}

function readEntry(line: string): Entry {
  const [mode, , id] = line.split(/[ \t]/, 3);
  return mode === 'missing' ? undefined : `${present(mode)} ${present(id)}`;
}

function quote(path: string): string {
  return `"${path.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}
