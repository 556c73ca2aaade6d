import { mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './programs';

/**
 * Any string in a step may hold placeholders: `{{STEWARD_TASK_ID}}` or another variable, `{{match.1}}` for a
 * group of the rule's expression, and `{{plan.id}}` for part of the result that a step kept `as: 'plan'`.
 */
export type Step =
  /** An array is sent as that many chunks. */
  | { say: string | string[] }
  | { think: string }
  | { plan: string[] }
  /** Asks permission first, as `edit` and `tool` do. After a refusal or a failure the script goes on. */
  | { run: string; as?: string }
  | { edit: string; text: string }
  | { tool: string; args?: Record<string, unknown>; as?: string }
  | { usage: { inputTokens?: number; outputTokens?: number; costUsd?: number } }
  | { fail: 'not-logged-in' | 'crash' | 'junk' | 'error' }
  | { fail: 'usage-limit'; resetsInMs?: number }
  | { hang: 'until-cancelled' | 'ignoring-cancel' }
  /** Waits in silence until this file exists. */
  | { waitFor: string };

/** The first rule that matches and is not used up answers a prompt. With none, the turn ends at once. */
export interface Rule {
  /** Part of the prompt. Without it, every prompt matches. */
  when?: string | RegExp;
  /** Applies to the opening of a conversation instead of to prompts. */
  atStart?: boolean;
  /** Counted across all processes that run the script. */
  times?: number;
  do: Step[];
}

export interface LoggedPrompt {
  text: string;
  sessionId: string;
  resumed: boolean;
  model: string;
  taskId?: string;
  cwd: string;
  pid: number;
  /** For `isAlive`. In a sandbox, `pid` is not the one that the test sees. */
  process: string;
}

/**
 * Writes a script into a new folder under `dir`, where the agent must be allowed to write. Its `command` is for an
 * agent with the provider `acp`.
 */
export function agentScript(dir: string, rules: Rule[], lacks: ('http' | 'load')[] = []) {
  const path = join(mkdtempSync(join(dir, 'agent-')), 'script.json');
  const words = [process.execPath, join(root, 'test', 'harness', 'scripted-agent.js'), path, ...lacks];
  const script = {
    command: words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' '),
    /** Takes effect at the next prompt, in running processes too. */
    rewrite(next: Rule[]) {
      const plain = (_: string, value: unknown) =>
        value instanceof RegExp ? { source: value.source, flags: value.flags } : value;
      writeFileSync(`${path}.new`, JSON.stringify(next, plain));
      renameSync(`${path}.new`, path);
    },
    prompts: (): LoggedPrompt[] =>
      readFileSync(`${path}.log`, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  };
  writeFileSync(`${path}.log`, '');
  script.rewrite(rules);
  return script;
}
