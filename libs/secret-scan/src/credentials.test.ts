import { expect, test } from '@jest/globals';
import { findSecret, maskCredentials } from './credentials';

const noise = 'a1B2c3D4e5F6'.repeat(4);

test.each([
  `key AKIA${'A1B2'.repeat(4)}`,
  `ghp_${noise}`,
  `OPENAI_API_KEY=sk-proj-${noise}`,
  `use stw_${noise}`,
  `-----BEGIN OPENSSH PRIVATE KEY-----\n${noise}`,
  `eyJ${noise}.eyJ${noise}.${noise}`,
  ['postgres://app', 's3cr3t-horse@db.example/app'].join(':'),
  'The staging password is hunter22',
  'DB_PASSWORD="Tr0ub4dor&3"',
  'password = correct_horse9',
  `{"client_secret": "${noise}"}`,
  `curl -H "Authorization: Bearer ${noise}"`,
])('a secret: %s', (text) => expect(findSecret(text)).toBeDefined());

test.each([
  'The password is hashed with argon2id before it is stored.',
  'The token is sha256-hashed, and the secret is base64-encoded.',
  'Set API_KEY=${API_KEY} or password: <your-password-1>',
  'const token = process.env.S3_TOKEN; secret = readSecret2()',
  'The token is AUTH0_TOKEN, and the secret is 32-byte.',
  'postgres://user:password@localhost and postgres://postgres:postgres@localhost',
  `ghp_${'x'.repeat(36)}`,
  'Fixed in 3f2a9c1b3f2a9c1b3f2a9c1b3f2a9c1b3f2a9c1b by the task-runner-with-a-long-name',
  'A key file starts with -----BEGIN PRIVATE KEY----- on its first line.',
  'max_token: 4096000, private key: ~/.ssh/id_ed25519',
])('no secret: %s', (text) => expect(findSecret(text)).toBeUndefined());

const word = ['correct', 'horse'].join('');

test.each([
  [`DB_PASSWORD=${word} npm test`, 'DB_PASSWORD=<> npm test'],
  [`API_KEY="${word} battery" agent`, 'API_KEY="<>" agent'],
  [`agent --api-key ${word} --model big`, 'agent --api-key <> --model big'],
  [`agent --token=${word}`, 'agent --token=<>'],
  [`pip install -i https://me:${word}@example.com/simple`, 'pip install -i https://me:<>@example.com/simple'],
  [`git fetch https://${noise}@example.com/a.git`, 'git fetch https://<>@example.com/a.git'],
  [`curl 'https://example.com/hook?a=1&token=${word}'`, `curl 'https://example.com/hook?a=1&token=<>'`],
  [`curl -u me:${word} example.com`, 'curl -u me:<> example.com'],
  [`curl -H "X-Api-Key: ${word}"`, 'curl -H "X-Api-Key: <>"'],
  [
    `agent --mcp '{"headers":{"Authorization":"Bearer ${word}"}}'`,
    `agent --mcp '{"headers":{"Authorization":"Bearer <>"}}'`,
  ],
])('a credential in a command is masked: %s', (text, masked) =>
  expect(maskCredentials(text, '<>')).toBe(masked),
);

test.each([
  'API_KEY=$API_KEY TOKEN="$(cat token)" agent --api-key "${KEY}"',
  `BASE=${'3f2a9c1b'.repeat(5)} NODE_ENV=production npm test`,
  'docker login --password-stdin example.com && agent --token-file token --max-tokens 4096',
  'DATABASE_URL=postgres://postgres:postgres@localhost/test npm test -- --passWithNoTests src',
  'curl -H "Authorization: Bearer $TOKEN" -u "me:$PASSWORD"',
])('a command without one stays: %s', (text) => expect(maskCredentials(text, '<>')).toBe(text));
