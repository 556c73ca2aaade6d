import { InvalidInputError, isRefusal, NotFoundError, suggest } from '@steward/api';
import { field, type Cipher } from '@steward/service';
import { z } from 'zod';

export const purposes = ['gate', 'agent', 'playbook', 'forge'] as const;
export type Purpose = (typeof purposes)[number];
export const FORGE_TOKEN = 'FORGE_TOKEN';
export const FORGE_SSH_KEY = 'FORGE_SSH_KEY';
export const FORGE_APP_ID = 'FORGE_APP_ID';
export const FORGE_APP_KEY = 'FORGE_APP_KEY';
export const FORGE_WEBHOOK_SECRET = 'FORGE_WEBHOOK_SECRET';

type Kind = 'secret' | 'env' | 'copy';

/** A value that is stored encrypted. */
export interface Sealed {
  kind: Kind;
  /** A variable's name, or a copied file's path. */
  name: string;
  value: string;
  /** Empty unless it is a secret. */
  purposes: Purpose[];
  updatedAt: Date;
}

export interface Vault {
  _id: string;
  sealed: Sealed[];
}

const KiB = 1024;
const MOST_OF_A_KIND = 200;
const MOST_STORED_BYTES = 4 * KiB * KiB;

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,127}$/, 'must be a variable name of at most 128 letters, digits and "_"')
  .refine(
    (name) => !/^(STEWARD_.*|PORT|TMPDIR)$/.test(name),
    'is reserved: Steward sets STEWARD_*, PORT and TMPDIR',
  );
export const variableValue = field.text(32 * KiB);
export const secretValue = field.requiredText(32 * KiB);
export const fileContent = z
  .custom<Uint8Array>(ArrayBuffer.isView.bind(ArrayBuffer))
  .refine(({ length }) => length <= KiB * KiB, 'is larger than the limit of 1 MiB');
export const filePath = field
  .requiredText(1000)
  .transform((path) => path.replace(/^(\.\/)+/, ''))
  .refine(
    (path) =>
      !/[\\\p{Cc}]/u.test(path) && path.split('/').every((part) => !/^(\.{0,2}|\.git[. ]*)$/i.test(part)),
    'must be a relative path that stays inside the repository and outside .git',
  );

const labelOf = ({ _id }: Vault, { kind, name }: Pick<Sealed, 'kind' | 'name'>) => `${_id}/${kind}/${name}`;

export function ofKind({ sealed }: Vault, kind: Kind): Sealed[] {
  return sealed.filter((item) => item.kind === kind);
}

export function unseal(cipher: Cipher, vault: Vault, item: Sealed): Buffer {
  return cipher.open(item.value, labelOf(vault, item));
}

export function forgeSecret(cipher: Cipher, vault: Vault, name: string): string | undefined {
  const secret = ofKind(vault, 'secret').find(
    (item) => item.name === name && item.purposes.includes('forge'),
  );
  return secret && unseal(cipher, vault, secret).toString().trim();
}

export function withValue<V extends Vault>(
  cipher: Cipher,
  vault: V,
  { kind, name, purposes = [] }: Pick<Sealed, 'kind' | 'name'> & { purposes?: Purpose[] },
  plain: Uint8Array | string,
): V {
  const old = ofKind(vault, kind).find((item) => item.name === name);
  // The same value keeps its ciphertext, so that gate results that depend on it still count.
  const value =
    old && holds(cipher, vault, old, plain) ? old.value : cipher.seal(plain, labelOf(vault, { kind, name }));
  const sealed = [
    ...vault.sealed.filter((item) => item !== old),
    { kind, name, value, purposes, updatedAt: new Date() },
  ];
  const result = { ...vault, sealed: sealed.sort((a, b) => (a.kind + a.name < b.kind + b.name ? -1 : 1)) };

  if (ofKind(result, kind).length > MOST_OF_A_KIND) {
    throw new InvalidInputError(`a project can have at most ${MOST_OF_A_KIND} ${kind} entries`, {
      field: kind,
    });
  }
  if (
    sealed.reduce((bytes, item) => bytes + Buffer.byteLength(item.value, 'base64'), 0) > MOST_STORED_BYTES
  ) {
    throw new InvalidInputError("a project's secrets, variables and copied files can take 4 MiB in all", {
      field: kind,
    });
  }
  return result;
}

function holds(cipher: Cipher, vault: Vault, item: Sealed, plain: Uint8Array | string): boolean {
  try {
    return unseal(cipher, vault, item).equals(Buffer.from(plain));
  } catch (error) {
    if (isRefusal(error, 'cannot_decrypt')) return false;
    throw error;
  }
}

export function findValue(vault: Vault, kind: Kind, name: string): Sealed {
  const items = ofKind(vault, kind);
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const names = items.map((item) => item.name);
  throw new NotFoundError(`the project has no ${kind} entry called "${name}". ${suggest(name, names)}`, {
    field: kind,
  });
}

export function withoutValue<V extends Vault>(vault: V, kind: Kind, name: string): V {
  const found = findValue(vault, kind, name);
  return { ...vault, sealed: vault.sealed.filter((item) => item !== found) };
}
