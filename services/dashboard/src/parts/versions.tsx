import { use } from 'react';
import { FieldError } from '../api/transport';
import { Field, FormContext, type Values } from './field';
import type { Submission } from './form';

/** The newest version of a record whose every version is kept. */
interface Newest {
  version: number;
  by: string;
}

const withLf = (text = '') => text.replace(/\r\n?/g, '\n');
const clashes = (value?: string, before?: string, saved?: string) =>
  value !== undefined && ![value, before].includes(withLf(saved));
/** Consent holds for one version only. */
const consentTo = ({ version }: Newest) => `replace-${version}`;

/** Shows what someone else has saved in the fields that are being edited, and asks whether to replace it. */
export function Conflict({ newest }: { newest: Newest }) {
  const { initial, edits } = use(FormContext);
  const names = Object.keys(initial).filter((it) =>
    clashes(edits[it]?.value, edits[it]?.before, initial[it]),
  );
  if (names.length === 0) return null;
  return (
    <div className="stack conflict">
      <p className="banner" data-tone="warn">
        {newest.by} saved version {newest.version} while you were editing. Take from it what you want to keep.
      </p>
      {names.map((name) => (
        <pre key={name} tabIndex={0} role="group" aria-label={`The saved ${name}`}>
          {initial[name]}
        </pre>
      ))}
      <Field name={consentTo(newest)} type="checkbox" label={`Replace version ${newest.version} with mine`} />
    </div>
  );
}

/** The edited fields, for a form that has a `Conflict`. It throws if they would undo another's edit unasked. */
export function editsOn(newest: Newest, initial: Values, { edited, before }: Submission): Values {
  const names = Object.keys(initial).filter((it) => it in edited);
  if (names.some((it) => clashes(edited[it], before[it], initial[it])) && !edited[consentTo(newest)])
    throw new FieldError(
      consentTo(newest),
      `Nothing was saved. Tick this once you have read version ${newest.version}.`,
    );
  // A text area gives LF, whatever the text had.
  const restore = (name: string, text = '') =>
    initial[name]?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
  return Object.fromEntries(names.map((it) => [it, restore(it, edited[it])]));
}
