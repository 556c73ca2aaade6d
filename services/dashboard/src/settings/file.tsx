import type { ApplyProjectResponse } from '@steward/api/git/v1/project_file';
import { useState } from 'react';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Action } from '../parts/action';
import { download } from '../parts/download';
import { Field } from '../parts/field';
import { Form } from '../parts/form';
import { Card, Loaded } from '../parts/page';
import { useDraft } from '../parts/draft';
import { useMayAct } from '../shell/visitor';
import { SettingsPage } from './page';

const DRAFT = 'settings/file';
const tones: Partial<Record<string, string>> = { '+': 'good', '-': 'bad' };

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: 'nearest' });

function Export({ project }: { project: string }) {
  const query = useRead(api.projectFiles.exportProject, { project }, SLOW_MS);
  return (
    <Card title="Export">
      <Loaded query={query}>
        {({ yaml, notes }) => (
          <div className="stack">
            <p>
              The settings, agents, roles, playbooks and budgets. It has no name, origin or secret, so it can
              set up other projects too.
            </p>
            {notes.map((note) => (
              <p key={note} className="quiet">
                {note}
              </p>
            ))}
            <details>
              <summary>Show the file</summary>
              <pre>{yaml}</pre>
            </details>
            <div className="row end">
              <button data-reads onClick={() => download('steward.yaml', yaml)}>
                Download
              </button>
            </div>
          </div>
        )}
      </Loaded>
    </Card>
  );
}

function Difference({ changes, kept }: ApplyProjectResponse) {
  const others = kept.filter((key) => !key.startsWith('settings.'));
  const shown = others.length < kept.length ? ['the other settings', ...others] : others;
  return (
    <>
      {changes.length === 0 && <p>The project is as the file says.</p>}
      {changes.map(({ key, action, lines }) => (
        <div key={key} className="setting-change">
          <h3>
            {action} <code>{key}</code>
          </h3>
          <pre>
            {lines.map((line, index) => (
              <span key={index} data-tone={tones[line.charAt(0)]}>
                {`${line.charAt(0)} ${line.slice(1)}\n`}
              </span>
            ))}
          </pre>
        </div>
      ))}
      {kept.length > 0 && <p className="quiet">Not in the file, and kept: {shown.join(', ')}.</p>}
    </>
  );
}

function Apply({ project }: { project: string }) {
  const [shown, show] = useState<{ yaml: string; prune: boolean; plan: ApplyProjectResponse }>();
  const { draft, discard } = useDraft(DRAFT);
  // A difference counts only for the text that it was worked out from.
  const { yaml: typed, prune: ticked } = draft?.edits ?? {};
  const current =
    shown && shown.yaml === typed?.value && shown.prune === Boolean(ticked?.value) ? shown : undefined;
  return (
    <>
      <Card title="Apply">
        <Form
          draft={DRAFT}
          verb="Show the difference"
          keepsDraft
          run={async ({ yaml = '', prune }) => {
            show(undefined);
            const request = { yaml, prune: Boolean(prune) };
            show({
              ...request,
              plan: await api.projectFiles.applyProject({ ...request, project, dryRun: true }),
            });
          }}
        >
          <Field name="yaml" label="YAML" rows={10} required code file />
          <Field
            name="prune"
            type="checkbox"
            label="Remove what its agents, roles, playbooks and budgets leave out"
          />
        </Form>
      </Card>
      <div aria-live="polite">
        {current && (
          <Card title="The difference">
            <div className="stack" ref={reveal}>
              <Difference {...current.plan} />
              {current.plan.changes.length > 0 && (
                <div className="row end">
                  <Action
                    primary
                    done="The file is applied."
                    run={async () => {
                      const { yaml, prune, plan } = current;
                      await api.projectFiles
                        .applyProject({ project, yaml, prune, digest: plan.digest })
                        .finally(() => show(undefined));
                      discard();
                    }}
                  >
                    Apply these changes
                  </Action>
                </div>
              )}
            </div>
          </Card>
        )}
      </div>
    </>
  );
}

export function FileSettings() {
  const mayAct = useMayAct();
  return (
    <SettingsPage>
      {({ id }) => (
        <>
          <Export project={id} />
          {mayAct && <Apply project={id} />}
        </>
      )}
    </SettingsPage>
  );
}
