import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError, NotFoundError, type Steward } from '@steward/sdk';
import { renderAgent } from './agents/render';
import { renderTokens } from './agents/tokens';
import { runBundle } from './bundle';
import { define } from './define';
import { renderDocument } from './documents/render';
import { showError } from './errors/commands';
import type { Invocation } from './invocation';
import { renderMemory } from './memory/render';
import { renderChannels, renderMessage, renderWebhooks } from './messages/render';
import { renderPlaybook } from './playbooks/render';
import { renderProject } from './projects/render';
import { renderGate } from './queue/render';
import { renderRoleDefinition } from './roles/render';
import { renderRun } from './runs/render';
import { renderSession } from './sessions/render';
import { showPlan } from './tasks/plans';
import { renderTask } from './tasks/render';

const kinds =
  'a task, plan, project, gate, agent, session, run, playbook, role definition, memory, document, error, message, channel, webhook, token or cleanup row';

/** Such as `agent/w-1/t-4f2a-add-oauth`, or its last part. */
const IN_BRANCH = /^(?:(?:.*\/)?agent\/[^/]+\/)?((?:t|s|run)-[0-9a-z]+)(?:-[^/]*)?$/;

const byPrefix = new Map<string, (cli: Invocation, id: string) => Promise<void> | void>([
  ['t-', async (cli, id) => cli.print(await cli.cluster().getTask(id), renderTask)],
  ['pl-', showPlan],
  ['c-', () => runBundle('cleanup-program')],
  [
    'a-',
    async (cli, id) => cli.print(await inAnyProject(cli, id, 'agent', (it) => it.listAgents()), renderAgent),
  ],
  ['p-', async (cli, id) => cli.print(await cli.cluster().forProject(id).getProject(), renderProject)],
  ['s-', async (cli, id) => cli.print(await cli.cluster().getSession(id), renderSession)],
  ['run-', async (cli, id) => cli.print(await cli.cluster().getRun(id), renderRun)],
  ['pb-', async (cli, id) => cli.print(await cli.cluster().getPlaybook(id), renderPlaybook)],
  ['m-', async (cli, id) => cli.print(await cli.cluster().getMemory(id), renderMemory)],
  ['e-', showError],
  ['msg-', async (cli, id) => cli.print(await cli.cluster().getMessage(id), renderMessage)],
  [
    'r-',
    async (cli, id) =>
      cli.print(await inAnyProject(cli, id, 'role', (it) => it.listRoleDefinitions()), renderRoleDefinition),
  ],
  [
    'ch-',
    async (cli, id) =>
      cli.print(await inAnyProject(cli, id, 'channel', (it) => it.listChannels()), (it) =>
        renderChannels([it]),
      ),
  ],
  [
    'wh-',
    async (cli, id) =>
      cli.print(await inAnyProject(cli, id, 'webhook', (it) => it.listWebhooks()), (it) =>
        renderWebhooks([it]),
      ),
  ],
  ['d-', async (cli, id) => cli.print(await cli.cluster().getDocument(id), renderDocument)],
  ['g-', async (cli, id) => cli.print(await cli.cluster().getGate(id), renderGate)],
  [
    'tk-',
    async (cli, id) =>
      cli.print(pick(await cli.cluster().listTokens(), id, 'token'), (it) => renderTokens([it])),
  ],
]);

export function addShowCommand(program: Command, cli: Invocation): void {
  define(program, 'show', 'Show anything that has an id.', 'steward show t-4f2a')
    .argument('<id>', `${kinds}; or an agent's branch`)
    .action(async (given) => {
      const id = IN_BRANCH.exec(given)?.[1] ?? given;
      const show = byPrefix.get(id.slice(0, id.indexOf('-') + 1));
      if (!show) throw new InvalidInputError(`"${id}" is not the id of ${kinds}.`);
      await show(cli, id);
    });
}

async function inAnyProject<Item extends { id: string }>(
  cli: Invocation,
  id: string,
  kind: string,
  list: (steward: Steward) => Promise<Item[]>,
): Promise<Item> {
  const projects = await cli.cluster().listProjects();
  return pick(
    (await Promise.all(projects.map((project) => list(cli.cluster().forProject(project.id))))).flat(),
    id,
    kind,
  );
}

function pick<Item extends { id: string }>(items: Item[], id: string, kind: string): Item {
  const item = items.find((it) => it.id === id);
  if (!item) throw new NotFoundError(`no ${kind} has the id "${id}". See \`steward ${kind} list\`.`);
  return item;
}
