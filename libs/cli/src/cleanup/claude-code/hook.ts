import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { findLocation, isOpen, listRows, scanDeadCode, type CleanupFinding } from '@steward/dead-code';
import { openCache } from '@steward/folder';
import { cacheFolder } from '@steward/process';
import { note, plain } from '../../output/text';
import { scanCache } from '../../scans/cache';
import { renderOpenRows } from '../render';
import { isCheckpoint } from './command-line';
import { ANNOUNCEMENT, newFindings, nothingNew, PASS_ON, QUESTION, RULES, STOPPED } from './messages';
import { turnsOf } from './turns';

interface HookEvent {
  hook_event_name: string;
  session_id: string;
  cwd?: string;
  prompt?: string;
  tool_input?: { command?: string };
  stop_hook_active?: boolean;
}

/** Whatever goes wrong, it exits with 0 and has no answer. Claude Code shows standard error only when debugging. */
export async function answerHook(): Promise<void> {
  try {
    const reply = await answer((await json(process.stdin)) as HookEvent);
    if (reply) process.stdout.write(`${JSON.stringify(reply)}\n`);
  } catch (error) {
    note(`steward: the hook was skipped: ${(error as Error).message}`);
  }
}

function isTurnedOff(): boolean {
  const folders = [join(homedir(), '.claude'), process.env.CLAUDE_CONFIG_DIR ?? []].flat();
  return folders.some((folder) => existsSync(join(folder, '.steward-off')));
}

/** A sentence that only asks about the words, or denies them, is no order. */
function orderIn(prompt: string): string | undefined {
  const orders = prompt.split(/[.!?;\n]/).flatMap((sentence) => {
    const [, before = '', order] = /^(.*?)\b(stop|start)\s+steward\b(?!\s+from|'s)/is.exec(sentence) ?? [];
    return order && !/\b(why|what|how|when|does|not|never)\b|n['’]t/i.test(before) ? order.toLowerCase() : [];
  });
  return orders.at(-1);
}

async function answer(event: HookEvent): Promise<object | undefined> {
  if (isTurnedOff()) return undefined;
  const { hook_event_name: hookEventName, session_id: sessionId, cwd = '.' } = event;
  const tell = (systemMessage: string, additionalContext: string) => ({
    systemMessage,
    hookSpecificOutput: { hookEventName, additionalContext },
  });
  const session = openCache<boolean>(cacheFolder('cleanup-sessions'), sessionId);
  const remember = (name: string, value: boolean) => {
    session.entries.set(name, value);
    session.save();
  };

  const order = orderIn(event.prompt ?? '');
  if (order) remember('stopped', order === 'stop');
  if (session.entries.get('stopped'))
    return order ? tell(STOPPED, `${STOPPED} Set its rules aside.`) : undefined;

  const location = await findLocation(cwd);
  // Anywhere else, such as a home folder, there is no project to scan.
  if (!location.isRepository && !existsSync(join(location.root, 'package.json'))) return undefined;

  switch (hookEventName) {
    case 'SessionStart':
      await turnsOf(sessionId, location).markOnce();
      return tell(ANNOUNCEMENT, RULES);

    case 'UserPromptSubmit':
      await turnsOf(sessionId, location).begin();
      return order ? tell(ANNOUNCEMENT, RULES) : undefined;

    case 'PreToolUse': {
      if (session.entries.get('reminded') || !isCheckpoint(event.tool_input?.command ?? '')) return undefined;
      const rows = (await listRows(location.root)).rows.filter(isOpen);
      if (rows.length === 0) return undefined;
      remember('reminded', true);
      const shown = plain(renderOpenRows(rows));
      return tell(shown, `${shown}\n\n${QUESTION}`);
    }

    case 'Stop': {
      const { files, base, listing } = await turnsOf(sessionId, location).changes();
      if (files.length === 0) return undefined;
      const change = { files: files.map((path) => join(location.root, path)), base };
      const report = await scanDeadCode(location.root, {
        change,
        listing,
        record: true,
        all: true,
        cache: scanCache('cleanup'),
      });
      // An edit to a file that is known to be dead is news too, once in a session.
      const isDeadEdit = ({ id, path, symbol }: CleanupFinding) =>
        symbol === undefined && files.includes(path) && !session.entries.get(id);
      const proposed = report.findings.filter(
        (it) => it.confidence !== 'low' && (!it.state || (it.state === 'proposed' && isDeadEdit(it))),
      );
      for (const { id } of proposed) session.entries.set(id, true);
      if (proposed.length > 0) session.save();
      if (proposed.length === 0)
        return event.stop_hook_active ? undefined : { systemMessage: nothingNew(report, files) };
      const text = newFindings(report, proposed, files);
      // Blocking a stop gives the model one more turn, which is the only way to tell it. Once is enough.
      return event.stop_hook_active
        ? { systemMessage: text }
        : { decision: 'block', reason: `${text}\n\n${PASS_ON}` };
    }

    default:
      return undefined;
  }
}
