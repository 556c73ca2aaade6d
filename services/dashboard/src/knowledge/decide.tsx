import type { CleanupRow } from '@steward/api/git/v1/project';
import { api } from '../api/api';
import { Opener } from '../parts/action';
import { Field } from '../parts/field';
import { FormDialog } from '../parts/form';
import { useProject } from '../shell/project';

const decisions = {
  remove: {
    label: 'Remove',
    verb: 'Remove it',
    effect:
      'The cleanup steward scans again, removes it and runs the project’s checks. The change then goes through the merge queue.',
    from: ['proposed', 'deferred'],
  },
  keep: {
    label: 'Keep',
    verb: 'Keep it',
    effect: 'It is never proposed again. The ledger’s change goes through the merge queue.',
    from: ['proposed', 'deferred'],
  },
  later: {
    label: 'Later',
    verb: 'Decide later',
    effect: 'It stays open, as deferred. The ledger’s change goes through the merge queue.',
    from: ['proposed', 'wont-fix'],
  },
};

export const codeOf = ({ path, symbol }: CleanupRow): string => (symbol ? `${symbol} in ${path}` : path);

/** A button for each decision that suits all of the rows. */
export function Decide({
  rows,
  about,
  onDecided,
}: {
  rows: CleanupRow[];
  about: string;
  onDecided?: () => void;
}) {
  const [project, ids] = [useProject(), rows.map(({ id }) => id)];
  return Object.entries(decisions).map(([decision, { label, verb, effect, from }]) => (
    <Opener
      key={decision}
      label={label}
      about={about}
      danger={decision === 'remove'}
      hidden={rows.length === 0 || rows.some(({ state }) => !from.includes(state))}
    >
      {(close) => (
        <FormDialog
          title={`${label}: ${about}`}
          verb={verb}
          draft={`ledger/${decision}/${ids.join()}`}
          run={async ({ reason }, { requestId }) => {
            await api.runs.decideCleanup({ project, ids, decision, reason, requestId });
            close();
            onDecided?.();
          }}
          onClose={close}
        >
          <ul className="picked">
            {rows.map((row) => (
              <li key={row.id}>
                <code>{codeOf(row)}</code>
              </li>
            ))}
          </ul>
          <p>{effect}</p>
          {decision !== 'remove' && <Field name="reason" label="Reason" required={decision === 'keep'} />}
        </FormDialog>
      )}
    </Opener>
  ));
}
