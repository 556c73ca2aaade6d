import { AlreadyExistsError, NotFoundError, present, RefusedError, suggest } from '@steward/api';
import type { Document } from '@steward/api/memory/v1/document';
import { isDuplicate, newId, scopeOf } from '@steward/service';
import type { ClientSession, Db } from 'mongodb';
import type { Context } from '../context';
import { once } from '../once';
import {
  documentsOf,
  keyOf,
  keysOf,
  toDocument,
  versionsOf,
  type DocumentRecord,
  type Version,
} from './records';

type Fields = Pick<Version, 'title' | 'category' | 'content' | 'archived'>;
type Identity = Pick<DocumentRecord, '_id' | 'cluster' | 'projectId'>;

export interface Author {
  name: string;
  request?: string;
}

export async function findDocument(
  { db, findProject }: Context,
  cluster: string,
  { project, document }: { project: string; document: string },
): Promise<DocumentRecord> {
  const byId = await documentsOf(db).findOne({ cluster, _id: document });
  if (byId) return byId;
  const scope = await scopeOf({ findProject }, { cluster }, project);
  const byTitle = await documentsOf(db).findOne({ ...scope, titleKey: keyOf(document) });
  if (byTitle) return byTitle;
  const hint = suggest(document, await documentsOf(db).distinct('title', scope));
  throw new NotFoundError(`no document has the id or title "${document}". ${hint}`, { field: 'document' });
}

export async function readVersion(db: Db, id: string, version: number): Promise<Document> {
  const [record, found] = await Promise.all([
    documentsOf(db)
      .findOne({ _id: id }, { projection: { content: 0 } })
      .then(present),
    versionsOf(db).findOne({ documentId: id, version }),
  ]);
  if (found) return toDocument(record, found);
  throw new NotFoundError(`${id} has no version ${version}. Its newest is ${record.version}.`, {
    field: 'version',
  });
}

async function store(db: Db, identity: Identity, version: Version, session: ClientSession): Promise<void> {
  try {
    const { _id, ...scope } = identity;
    await documentsOf(db).replaceOne(
      identity,
      { ...scope, ...version, ...keysOf(version) },
      { session, upsert: true },
    );
    await versionsOf(db).insertOne({ ...version, documentId: _id }, { session });
  } catch (error) {
    if (!isDuplicate(error, 'titleKey')) throw error;
    throw new AlreadyExistsError(
      `this project has a document titled "${version.title}" already. Choose another title, or see it with "steward document show".`,
      { field: 'title' },
    );
  }
}

export async function createDocument(
  db: Db,
  scope: Omit<Identity, '_id'>,
  fields: Omit<Fields, 'archived'>,
  author: Author,
) {
  const _id = await once(db, author.request, async (session) => {
    const identity = { _id: newId('d'), ...scope };
    await store(
      db,
      identity,
      { ...fields, archived: false, version: 1, updatedBy: author.name, updatedAt: new Date() },
      session,
    );
    return identity._id;
  });
  return readVersion(db, _id, 1);
}

export async function updateDocument(
  db: Db,
  find: () => Promise<Identity & { editor: string }>,
  { baseVersion, ...changes }: Partial<Fields> & { baseVersion?: number },
  request: string | undefined,
): Promise<Document> {
  const written = await once(db, request, async (session) => {
    // Looked up only here, since a request that is repeated may have changed the title that it names.
    const { _id, cluster, projectId, editor } = await find();
    const newest = present(await documentsOf(db).findOne({ _id }, { session }));
    if (baseVersion !== undefined && baseVersion !== newest.version) {
      throw new RefusedError(
        `${_id} is at version ${newest.version}, by ${newest.updatedBy}, and not ${baseVersion}. Read it again and redo the edit.`,
        { reason: 'version_changed' },
      );
    }
    const {
      title = newest.title,
      category = newest.category,
      content = newest.content,
      archived = newest.archived,
    } = changes;
    const fields = { title, category, content, archived };
    if (Object.entries(fields).every(([name, value]) => value === newest[name as keyof Fields]))
      return { _id, version: newest.version };
    if (archived && newest.archived)
      throw new RefusedError(
        `${_id} is archived. Bring it back with "steward document archive ${_id} --undo".`,
        { reason: 'archived' },
      );
    const version = { ...fields, version: newest.version + 1, updatedBy: editor, updatedAt: new Date() };
    await store(db, { _id, cluster, projectId }, version, session);
    return { _id, version: version.version };
  });
  return readVersion(db, written._id, written.version);
}
