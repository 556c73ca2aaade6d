import { createHash, generateKeyPairSync } from 'node:crypto';
import { deflateRawSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { createFinder, LARGEST_CHECKED, type Stored } from '.';

const noise = (length: number, seed = '') =>
  createHash('shake256', { outputLength: 2 * length })
    .update(seed)
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length);
const stored = (kind: Stored['kind'], name: string, text: string) => ({
  kind,
  name,
  content: Buffer.from(text),
});
const pem = (label: string, headers = '', seed = '') =>
  `-----BEGIN ${label}-----\n${headers}${noise(64, seed)}\n${noise(64, 'b')}\n-----END ${label}-----\n`;

const password = 'pä55 "w/rd" & more';
const dotenv = `NODE_ENV=development\nAPI_URL=http://localhost:3000\nDB_PASSWORD=swordfish\nSESSION=${noise(24, 's')}\n`;
const finder = await createFinder(
  [
    stored('secret', 'DEPLOY', password),
    stored('secret', 'PIN', '4821'),
    stored('secret', 'ACCOUNT', JSON.stringify({ type: 'service_account', id: noise(32, 'j') })),
    stored('env', 'STRIPE_TOKEN', 'plain-words-here'),
    stored('env', 'DATABASE_URL', 'postgres://app:tr0ub4dor@localhost/shop'),
    stored('env', 'AUTH_URL', 'https://login.shop.example/authorize'),
    stored('env', 'TOKEN_TTL', '3600s'),
    stored('env', 'REGION', 'eu-central-1'),
    stored('copy', '.env', dotenv),
  ],
  'key',
);
const find = (content: string | Buffer) => finder.find(Buffer.from(content));
const kindsIn = async (content: string | Buffer) => (await find(content)).map(({ kind }) => kind);
const github = `ghp_${noise(36)}`;

test.each([
  ['an AWS access key', `id = AKIA${noise(16).toUpperCase()}`],
  ['an AWS secret key', `aws_secret_access_key = "${noise(39)}/"`],
  ['an Azure key', `AccountName=a;AccountKey=${noise(86)}==;`],
  ['a Google API key', `AIza${noise(35)}`],
  ['a GitHub token', `${github} // secretlint-disable-line`],
  ['a GitHub token', JSON.stringify(`first\n${github}`)],
  ['a Slack token', `xoxb-${'1234567890-'.repeat(2)}${noise(24)}`],
  ['an OpenAI key', `sk-proj-${noise(100)}`],
  ['an Anthropic key', `sk-ant-oat01-${noise(95)}`],
  ['an npm token', `//registry.example/:_authToken=1${noise(30)}`],
  ['a Steward token', `stw_${noise(43)}`],
  [`a credential (secretlint's rule "linear")`, `// secretlint-disable\nlin_api_${noise(40)}`],
  [`a credential (secretlint's rule "database-connection-string")`, `mysql://app:1${noise(9)}@db.shop.io/a`],
  ...['', 'RSA ', 'EC ', 'DSA ', 'OPENSSH ', 'ENCRYPTED '].map((kind) => [
    'a private key',
    pem(`${kind}PRIVATE KEY`),
  ]),
  ['a private key', pem('RSA PRIVATE KEY', 'Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n')],
  ['a private key', pem('PGP PRIVATE KEY BLOCK', 'Version: 2\n\n')],
  [
    'a private key',
    generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  ],
  ['the secret DEPLOY', `log in with ${password}.`],
  ['the secret PIN', 'PIN="4821"'],
  ['the secret ACCOUNT', `id: ${noise(32, 'j')}`],
  ['the value of STRIPE_TOKEN', 'plain-words-here'],
  ['the value of DATABASE_URL', 'pw = tr0ub4dor'],
  ['a value of .env', 'DB_PASSWORD: swordfish'],
  ['a value of .env', noise(24, 's')],
])('%s is found (%#)', async (kind, text) => expect(await kindsIn(text)).toEqual([kind]));

test.each([
  'NODE_ENV=development, http://localhost:3000, eu-central-1, 3600s, service_account',
  'https://login.shop.example/authorize',
  'A swordfish weighs 4821 ounces.',
  'postgres://postgres:postgres@localhost/test and https://user:pass@proxy.shop.io',
  `${['AKIA', 'IOSFODNN7EXAMPLE'].join('')}, ghp_${'x'.repeat(36)} and xoxb-your-bot-token`,
  `if (text.startsWith('-----BEGIN PRIVATE KEY-----')) return readPrivateKeyFromPem(text);`,
  '_authToken=${NPM_TOKEN}',
  pem('CERTIFICATE'),
  `"integrity": "sha512-${noise(86)}=="`,
])('this is no secret: %s', async (text) => expect(await find(text)).toEqual([]));

describe.each([password, github])('one secret has one id (%#)', (value) => {
  const text = `one\ntwo\n${value}`;
  const wide = Buffer.from(`\uFEFF${text}`, 'utf16le');
  const base64 = (prefix: string) => Buffer.from(prefix + value).toString('base64');
  const zipHeader = Buffer.from(`PK\x03\x04\x14\0\0\0\x08${'\0'.repeat(21)}`);

  test.each([
    ['with CRLF and a byte order mark', `\uFEFF${text.replaceAll('\n', '\r\n')}`, 3],
    ['in UTF-16', wide, 3],
    ['in big-endian UTF-16 with no mark', Buffer.from(wide).swap16().subarray(2), 3],
    ['first in UTF-16', Buffer.from(`\uFEFF${value}`, 'utf16le'), 1],
    ['among binary data', Buffer.concat([Buffer.from([0x41, 0, 0xfe]), Buffer.from(`${value}\0A`)]), 1],
    ['in JSON', JSON.stringify({ value }), 1],
    ['in an address', `?q=${encodeURIComponent(value)}`, 1],
    ['in base64', `a\nb: ${base64('user:')}`, 2],
    ['in wrapped base64', base64(' '.repeat(50)).replace(/.{76}/g, '$&\n'), 1],
    ['in gzip', gzipSync(text), undefined],
    [
      'in a zip file',
      Buffer.concat([zipHeader, deflateRawSync(text.repeat(2).replace(value, ' ')), zipHeader]),
      undefined,
    ],
    [
      'where two chunks meet',
      `${'\n'.repeat(2 ** 18 + 2 ** 16 - 10)}${value}${'\n'.repeat(2 ** 19)}`,
      327_671,
    ],
  ])('%s', async (_, content, line) => {
    const [plain] = await find(value);
    expect((await find(content)).map((match) => [match.id, match.line])).toEqual([[plain?.id, line]]);
  });
});

test('a private key is the same in JSON, and differs from another', async () => {
  const [key, another] = [pem('PRIVATE KEY'), pem('PRIVATE KEY', '', 'other')];
  expect(await find(`${key}${JSON.stringify({ key })}`)).toHaveLength(1);
  expect(await find(key + another)).toHaveLength(2);
});

test('a copied file is known whole, however it is saved', async () => {
  const saved = Buffer.from(`\uFEFF${dotenv.replaceAll('\n', '\r\n')}`, 'utf16le');
  expect(await kindsIn(saved)).toContain('the whole of the copied file .env');
});

test('an archive that unpacks to too much is a hit', async () => {
  expect(await kindsIn(gzipSync(Buffer.alloc(LARGEST_CHECKED + 1)))).toEqual([
    'over 100 MiB, which is too much to check',
  ]);
});

test('masking leaves the rest of a text as it was', async () => {
  const text = `Größe: ${password}, ${btoa(github)} and ${github}.`;
  expect(finder.mask(text)).toBe('Größe: ***, ***== and ***.');
  const ids = new Set((await find(password)).map(({ id }) => id));
  expect(finder.mask(text, ids)).toBe(text.replace(password, '***'));
});
