import { expect, test } from '@jest/globals';
import { missingFrom } from './settings';

const login = { ANTHROPIC_API_KEY: 'kept', ANTHROPIC_BASE_URL: 'https://kept.example' };
const others = { ANTHROPIC_MODEL: 'm', OPENAI_API_KEY: 'other', STEWARD_SECRET_KEY: 'key' };

test.each([
  [{}, login],
  [{ ANTHROPIC_API_KEY: 'kept' }, { ANTHROPIC_BASE_URL: 'https://kept.example' }],
  [{ CLAUDE_CODE_MAX_OUTPUT_TOKENS: '9', STEWARD_GITHUB_TOKEN: 'new' }, login],
  [{ ANTHROPIC_BASE_URL: 'https://new.example' }, {}],
  [{ ANTHROPIC_BASE_URL: '' }, {}],
  [{ ANTHROPIC_API_KEY: 'new' }, {}],
  [{ CLAUDE_CODE_OAUTH_TOKEN: 'new' }, {}],
])('no kept key meets a new address, and no new key a kept one: %j', (env, expected) => {
  expect(missingFrom(env, { ...login, ...others })).toEqual({ ...expected, ...others });
});

test("a collector's kept headers go to no other collector", () => {
  const kept = { OTEL_EXPORTER_OTLP_ENDPOINT: 'https://kept.example', OTEL_EXPORTER_OTLP_HEADERS: 'a=b' };

  expect(missingFrom({ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'https://new.example' }, kept)).toEqual({});
});
