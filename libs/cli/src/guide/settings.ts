import {
  InvalidInputError,
  AlreadyExistsError,
  NotFoundError,
  RefusedError,
  type Project,
  type Steward,
} from '@steward/sdk';
import { parseDuration } from '@steward/duration';
import { ask, choose, tell } from '../input/prompt';
import { lines } from '../output/layout';
import { withProgress } from '../output/progress';
import { plain, sanitize } from '../output/text';
import { duration } from '../output/time';
import { checkProject, renderChecks } from '../projects/check';
import { renderEssentials } from '../projects/render';
import { readCopy } from '../projects/settings';
import { remediesFor, settingNames, type Remedy, type Setting } from './rules';

/** Lets the person correct what was detected. Says whether the gate should be tried. */
export async function confirmSettings(steward: Steward, settings: Setting[]): Promise<boolean> {
  if (settings.length === 0) return true;
  for (;;) {
    const answer = await choose('Are these settings right?', [
      { value: 'try', label: 'Yes, try the gate', hint: 'runs the setup and the tests once' },
      { value: 'skip', label: 'Yes, but do not try it now' },
      ...settings.map((value) => ({ value, label: `Change the ${settingNames[value]}` })),
    ]);
    if (answer === 'try' || answer === 'skip') return answer === 'try';
    const changed = await change(steward, answer);
    if (changed) await tell('info', renderEssentials(sanitize(changed)));
  }
}

/** Tries the gate until it passes or the person goes on. Says whether it passed. */
export async function tryGate(steward: Steward): Promise<boolean> {
  for (;;) {
    const { ok, checks, suggestedTimeoutMs = 0 } = sanitize(await checkProject(steward));
    if (ok) {
      const { testTimeoutMs } = await steward.getProject();
      const advice = `Gates are slower beside agents, so run \`steward project set --test-timeout ${duration(suggestedTimeoutMs)}\`.`;
      await tell(
        'success',
        lines('The check passed.', renderChecks(checks), suggestedTimeoutMs > testTimeoutMs && advice),
      );
      return true;
    }
    await tell('error', lines('The check failed.', renderChecks(checks)));
    for (;;) {
      const remedy = await choose('What now?', remediesFor(checks));
      if (remedy === 'skip') return false;
      if (remedy === 'retry' || (await change(steward, remedy))) break;
    }
  }
}

type Change = Setting | Exclude<Remedy, 'retry' | 'skip'>;

/** Undefined if the answer was refused, which is then explained. */
async function change(steward: Steward, what: Change): Promise<Project | undefined> {
  try {
    const settings = await askFor(what, await steward.getProject());
    return await withProgress('Saving', () => steward.updateProject(settings));
  } catch (error) {
    const refusals = [InvalidInputError, NotFoundError, AlreadyExistsError, RefusedError];
    if (!refusals.some((type) => error instanceof type)) throw error;
    await tell('warn', plain(`Nothing was changed: ${(error as Error).message}`));
    return undefined;
  }
}

async function askFor(what: Change, project: Project): Promise<Parameters<Steward['updateProject']>[0]> {
  switch (what) {
    case 'allowHost':
      return { allowHost: (await ask('Which hosts? Write each as host or host:port')).split(/[\s,]+/) };
    case 'copy':
      return { copy: Object.fromEntries([await readCopy(await ask('Which file?'), project.path)]) };
    case 'timeout': {
      const typed = await ask('How long may the gate take?', { initial: duration(project.testTimeoutMs) });
      const testTimeoutMs = parseDuration(typed);
      if (testTimeoutMs === undefined) throw new InvalidInputError('write a duration such as 90s or 15m.');
      return { testTimeoutMs };
    }
    case 'setup':
      return {
        setup: await ask('The setup command, or nothing for none', {
          initial: project.setup,
          mayBeEmpty: true,
        }),
      };
    default:
      return { [what]: await ask(`The ${settingNames[what]}`, { initial: project[what] }) };
  }
}
