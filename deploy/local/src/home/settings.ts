import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { readJson } from './files';
import { layout } from './layout';

/** These say where a command goes and who runs it, or belong to one run. */
const OF_THE_CALLER =
  /^STEWARD_(HOME|ADDRESS|TOKEN|CLUSTER|PROJECT|DRAIN|SLOT|AGENT|(TASK|SESSION|RUN)_(ID|TITLE|DIR))$/;

/** The variables that configure the stack, with paths that hold from any folder. */
export function stackSettings(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => {
      if (!value || !/^(STEWARD_|OTEL_|HF_ENDPOINT$)/.test(name) || OF_THE_CALLER.test(name)) return [];
      return [[name, /_(DIR|FILE)$/.test(name) ? resolve(value) : value]];
    }),
  );
}

/** Each is one service's addresses and credentials. */
const LOGINS = [/^(ANTHROPIC|CLAUDE)_/, /^(OPENAI|CODEX)_/, /^AZURE_/, /^AWS_/, /^OTEL_/];
const OF_A_LOGIN = /_(URL|ENDPOINT|KEY|KEY_ID|TOKEN|TOKEN_BEDROCK|HEADERS)$/;

/** The kept variables that `env` lacks. Two logins are never mixed, or one's key would go to the other's address. */
export function missingFrom(env: NodeJS.ProcessEnv, kept: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const loginOf = (name: string) => (OF_A_LOGIN.test(name) ? LOGINS.filter((it) => it.test(name)) : []);
  const changed = Object.keys(env).filter((name) => env[name] !== (kept[name] ?? ''));
  const replaced = new Set(changed.flatMap(loginOf));
  return Object.fromEntries(
    Object.entries(kept).filter(([name]) => !(name in env) && !loginOf(name).some((it) => replaced.has(it))),
  );
}

/** Fills in the variables that `service install` kept, so that the stack is the same whoever starts it. */
export function adoptServiceSettings(home: string): void {
  const path = layout(home).service;
  if (!existsSync(path)) return;
  const kept = readJson(path) as Record<string, string> | undefined;
  if (!kept) throw new Error(`${path} is damaged. Run \`steward service install\` again.`);
  Object.assign(process.env, missingFrom(process.env, kept));
}
