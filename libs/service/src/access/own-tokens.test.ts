import { expect, test } from '@jest/globals';
import { readConfig } from '../config';
import { ownTokens, tokenFor } from './own-tokens';

const [service, runner] = ['s'.repeat(32), 'r'.repeat(32)];

test("a runner that is given only the services' token works out its own, as the services do", () => {
  const config = readConfig({ STEWARD_SERVICE_TOKEN: service });
  const tokens = ownTokens(config, 'runner');

  expect(ownTokens(config, 'service')).toEqual({ service, runner: tokens.runner });
  expect(JSON.stringify(tokens)).not.toContain(service);
});

test("the services' token goes to the services, and never to a runner", () => {
  const config = readConfig({ STEWARD_SERVICE_TOKEN: service, STEWARD_RUNNER_TOKEN: runner });

  expect(tokenFor(ownTokens(config, 'service'), 'STEWARD_GIT_ADDRESS')).toBe(service);
  expect(tokenFor(ownTokens(config, 'service'), 'STEWARD_RUNNER_ADDRESS')).toBe(runner);
  expect(tokenFor(ownTokens(config, 'runner'), 'STEWARD_GIT_ADDRESS')).toBe(runner);
});

test("a runner's token that is missing, or is also another key, is refused", () => {
  expect(() => ownTokens(readConfig({}), 'runner')).toThrow('STEWARD_RUNNER_TOKEN must be set');
  for (const other of ['STEWARD_SERVICE_TOKEN', 'STEWARD_ADMIN_TOKEN', 'STEWARD_SECRET_KEY']) {
    const env = { STEWARD_SERVICE_TOKEN: service, STEWARD_RUNNER_TOKEN: runner, [other]: runner };
    expect(() => ownTokens(readConfig(env), 'service')).toThrow(`must differ from ${other}`);
  }
});
