import { createContext, use, useId, type ComponentProps, type ReactNode } from 'react';
import type { Draft } from '../api/drafts';
import { FileLoader } from './file';

export type Values = Partial<Record<string, string>>;

interface FormState {
  initial: Values;
  edits: Draft['edits'];
  /** By the name of the field. */
  problems: Values;
  edit: (name: string, value: string, saved: string, secret: boolean) => void;
}

export const FormContext = createContext<FormState>({
  initial: {},
  edits: {},
  problems: {},
  edit: () => undefined,
});

interface Props extends Omit<ComponentProps<'input'>, 'value' | 'defaultValue' | 'onChange' | 'ref'> {
  /** Name it as the API does, and the service's error for `name`, `name[2]` or `name.key` is shown at it. */
  name: string;
  label: string;
  hint?: ReactNode;
  /** Other fields of the API whose errors belong here, with spaces between them. */
  faults?: string;
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a select: the values, or a label for each value. */
  options?: readonly string[] | Record<string, string>;
  /** In a fixed-width font, with no spelling check. */
  code?: boolean;
  /** Its draft is never stored. A password's is not either. */
  secret?: boolean;
  /** Offers to fill it from a text file. */
  file?: boolean;
}

/** A labelled control of a `Form`. Every value is text, and a checkbox's is `'true'` or `''`. */
export function Field({ label, hint, faults, rows, options, code, secret, file, ...input }: Props) {
  const [{ initial, edits, problems, edit }, id] = [use(FormContext), useId()];
  const { name, type, required, disabled, placeholder, autoFocus } = input;
  const choices =
    options && (Array.isArray(options) ? options.map((it: string) => [it, it]) : Object.entries(options));
  // A text area gives its line ends as LF, whatever it was given.
  const saved = (initial[name] ?? choices?.[0]?.[0] ?? '').replace(/\r\n?/g, '\n');
  const [value, problem] = [edits[name]?.value ?? saved, problems[name]];
  const isOutdated = edits[name] && edits[name].before !== saved && value !== saved;
  const set = (next: string) => edit(name, next, saved, secret ?? type === 'password');

  const shared = {
    id,
    name,
    required,
    disabled,
    autoFocus,
    className: code ? 'code' : undefined,
    'data-label': label,
    'data-faults': faults,
    'data-edited': edits[name] && '',
    'aria-invalid': problem !== undefined,
    'aria-describedby': `${id}notes`,
  };
  const text = {
    ...shared,
    value,
    placeholder,
    spellCheck: code || secret ? false : undefined,
    onChange: ({ target }: { target: { value: string } }) => set(target.value),
  };
  return (
    <div className={type === 'checkbox' ? 'field check' : 'field'}>
      <label htmlFor={id}>{label}</label>
      {choices ? (
        <select {...text}>
          {!choices.some(([it]) => it === value) && <option>{value}</option>}
          {choices.map(([it, title]) => (
            <option key={it} value={it}>
              {title}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...text} rows={rows} />
      ) : type === 'checkbox' ? (
        <input
          {...shared}
          type={type}
          checked={value === 'true'}
          onChange={({ target }) => set(target.checked ? 'true' : '')}
        />
      ) : (
        <input autoComplete="off" {...input} {...text} />
      )}
      {file && <FileLoader value={value} onLoad={set} />}
      <div id={`${id}notes`} className="notes">
        {problem && (
          <p role="alert" className="problem text">
            {problem}
          </p>
        )}
        {isOutdated && (
          <p data-tone="warn">
            This has changed since you began to edit it.{' '}
            <button type="button" className="plain" onClick={() => set(saved)}>
              Use the saved value
            </button>
          </p>
        )}
        {hint && <div className="quiet">{hint}</div>}
      </div>
    </div>
  );
}

/** The items of a field that holds a list. */
export const listOf = (text = '', separator: RegExp = /\n/): string[] =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
