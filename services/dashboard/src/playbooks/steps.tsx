import type { Playbook } from '@steward/api/agent_registry/v1/playbook';
import { Markdown } from '../parts/markdown';

export function Steps({ playbook: { steps, warnings } }: { playbook: Playbook }) {
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} className="banner" data-tone="warn">
          {warning}
        </p>
      ))}
      <ol className="steps">
        {steps.map(({ title, command, instruction = title, condition }, index) => (
          <li key={index}>
            {command !== undefined && !command.startsWith(title) && <p className="title">{title}</p>}
            {command === undefined ? <Markdown text={instruction} /> : <pre className="text">{command}</pre>}
            {condition && (
              <p className="quiet">
                Only if <code>{condition}</code>
              </p>
            )}
          </li>
        ))}
      </ol>
    </>
  );
}
