import type { Agent } from '@steward/api/agent_registry/v1/agent';
import type { Behaviors, RolePrompt } from '@steward/api/agent_registry/v1/role';
import { useState } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Choice, Fold, useSettled } from '../parts/choice';
import { Loaded } from '../parts/page';
import { useChoice, useProject } from '../shell/project';

export const behaviours: Record<keyof Behaviors, string> = {
  onStartup: 'With its first message',
  onTaskAssigned: 'With a task or a review',
  onStuck: 'When it is stuck',
  onError: 'After a failure',
};

export const describeBehaviours = (given: Behaviors | undefined): string[] =>
  (Object.keys(behaviours) as (keyof Behaviors)[]).flatMap((it) =>
    given?.[it] ? `${behaviours[it]}: ${given[it]}` : [],
  );

function Prompt({ prompt, parts, warnings }: RolePrompt) {
  return (
    <>
      <p className="quiet">{parts.map(({ name, source }) => `${name}: ${source}`).join(' · ')}</p>
      {warnings.map((warning) => (
        <p key={warning} className="problem">
          {warning}
        </p>
      ))}
      <pre className="text" tabIndex={0} role="group" aria-label="Prompt">
        {prompt}
      </pre>
    </>
  );
}

function Built({ agent }: { agent: Agent }) {
  const [typed, type] = useState('');
  const taskId = useSettled(typed).trim() || undefined;
  const query = useRead(
    api.roles.buildAgentPrompt,
    { project: agent.projectId, agent: agent.id, taskId },
    false,
  );
  return (
    <>
      <input
        aria-label="With the task"
        placeholder="A task’s id, to see it with that task"
        value={typed}
        onChange={({ target }) => type(target.value)}
      />
      <Loaded query={query}>
        {({ prompt }) =>
          prompt && (
            <Prompt
              {...prompt}
              prompt={[prompt.systemPrompt, prompt.taskPrompt, ...describeBehaviours(prompt.behaviors)]
                .filter(Boolean)
                .join('\n\n')}
            />
          )
        }
      </Loaded>
    </>
  );
}

export const AgentPrompt = ({ agent }: { agent: Agent }) => (
  <Fold title="What it is told">
    <Built agent={agent} />
  </Fold>
);

const kinds = [
  ...['ephemeral', 'persistent'].map((it) => `${it} worker`),
  'director',
  ...['merge', 'docs', 'recovery', 'cleanup', 'custom'].map((it) => `${it} steward`),
];

export function RolePrompts() {
  const [role, kind] = useChoice('prompt', kinds[0])[0].split(' ').reverse();
  const request = { project: useProject(), role, [role === 'worker' ? 'workerMode' : 'stewardFocus']: kind };
  return (
    <>
      <div className="row">
        <Choice name="prompt" label="Role" options={kinds.map((it) => [it])} />
        <p className="quiet">
          A file of the same name in <code>.steward/prompts/</code> on the target replaces a part.
        </p>
      </div>
      <Loaded query={useRead(api.roles.loadRolePrompt, request, false)}>
        {({ prompt }) => prompt && <Prompt {...prompt} />}
      </Loaded>
    </>
  );
}
