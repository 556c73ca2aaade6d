import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode, type SubmitEvent } from 'react';
import { queries } from '../api/queries';
import { newRequestId } from '../api/transport';
import { useMayAct, type Role } from '../shell/visitor';
import { Dialog } from './dialog';
import { useDraft } from './draft';
import { FormContext, type Values } from './field';
import { notify } from './notices';
import { invalidAmong, placeError, type Control } from './problems';
import { SteadyButton } from './steady';

/** A change, after which all that is shown is read again. */
export function useChange<Input>(run: (input: Input) => Promise<unknown>) {
  return useMutation({ mutationFn: run, onSettled: () => void queries.invalidateQueries() });
}

export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function useRequestId(): (values: unknown) => string {
  const [ids] = useState(() => new Map<string, string>());
  return (values) => {
    const key = JSON.stringify(values);
    if (!ids.has(key)) ids.set(key, newRequestId());
    return ids.get(key) ?? '';
  };
}

export interface Submission {
  /** The same for each try with the same values, so that a lost answer makes nothing twice. */
  requestId: string;
  /** Only the fields that were edited. An update that sends only these undoes nobody else's change. */
  edited: Values;
  /** What each of those held when its edit began. */
  before: Values;
}

interface Props {
  /** Names what is typed, within the project, such as `task/t-4f2a` or `task/new`. */
  draft: string;
  /** The saved values, which may be live: a field follows its value until it is edited. */
  initial?: Values;
  /** What the submitting button says. */
  verb: string;
  /** Gets the fields that are shown. To refuse one, throw `new FieldError(name, message)`. */
  run: (values: Values, submission: Submission) => Promise<unknown>;
  /** A notice for when it has worked, if the view would not show that. */
  done?: string;
  /** For a form that only works something out, after which what was typed is still needed. */
  keepsDraft?: boolean;
  /** The least role that may submit it. Others see its fields disabled. Defaults to `operator`. */
  needs?: Role;
  /** Called once the change is made, and by a Back button that it adds. */
  onClose?: () => void;
  /** `Field`s. A function gets the present values, for fields that depend on others. */
  children: ReactNode | ((values: Values) => ReactNode);
}

const valueOf = (control: Control) =>
  'checked' in control && control.type === 'checkbox' ? (control.checked ? 'true' : '') : control.value;

function unfold(element: Element): void {
  for (let fold = element.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
    fold.open = true;
}

/**
 * Shows an error at its field and moves the focus there. What is typed is a draft until the change has been made.
 *
 *     <Form draft={`agent/${name}`} initial={{ model }} verb="Save" run={(values, { edited, requestId }) => api…}>
 *       <Field name="model" label="Model" required />
 *     </Form>
 */
export function Form({
  draft: name,
  initial = {},
  verb,
  run,
  done,
  keepsDraft,
  needs,
  onClose,
  children,
}: Props) {
  const [{ draft, edit, discard }, mayAct] = [useDraft(name), useMayAct(needs)];
  const form = useRef<HTMLFormElement>(null);
  const [problems, setProblems] = useState<Values>({});
  const [mended, setMended] = useState<string[]>([]);
  const [restored] = useState(draft);
  const [firstId, setFirstId] = useState(newRequestId);
  const change = useMutation({ mutationFn: (send: () => Promise<void>) => send() });
  const edits = draft?.edits ?? {};
  const each = (part: 'value' | 'before', names = Object.keys(edits)): Values =>
    Object.fromEntries(names.flatMap((it) => (edits[it] ? [[it, edits[it][part]]] : [])));

  // A draft must not be sent with a part of it unseen.
  useEffect(() => form.current?.querySelectorAll('[data-edited]').forEach(unfold), []);
  useEffect(() => {
    const first = form.current?.querySelector<HTMLElement>('[aria-invalid=true], .problem[tabindex]');
    if (first) unfold(first);
    first?.focus();
    first?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [problems]);

  function report(found: Values) {
    setProblems(found);
    setMended([]);
  }

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    event.stopPropagation();
    if (change.isPending) return;
    const controls = [
      ...event.currentTarget.querySelectorAll<Control>(':is(input, textarea, select)[name]:enabled'),
    ];
    const invalid = invalidAmong(controls);
    report(invalid);
    if (Object.keys(invalid).length > 0) return;

    const names = controls.map((it) => it.name);
    const values = Object.fromEntries(controls.map((it) => [it.name, valueOf(it)]));
    const submission = {
      requestId: draft?.requestId ?? firstId,
      edited: each('value', names),
      before: each('before', names),
    };
    change.mutate(async () => {
      try {
        await run(values, submission);
      } catch (error) {
        if (form.current) report(placeError(error as Error, controls));
        else notify((error as Error).message, 'bad');
        return void queries.invalidateQueries();
      }
      // A form that stays would show the old values until the new ones are read.
      const reading = queries.invalidateQueries();
      if (!onClose) await reading;
      if (!keepsDraft) discard();
      setFirstId(newRequestId());
      if (done) notify(done);
      if (form.current) onClose?.();
    });
  }

  const state = {
    initial,
    edits,
    problems: Object.fromEntries(Object.entries(problems).filter(([it]) => !mended.includes(it))),
    edit: (...args: Parameters<typeof edit>) => {
      edit(...args);
      if (args[0] in problems && !mended.includes(args[0])) setMended([...mended, args[0]]);
    },
  };
  return (
    <form
      ref={form}
      className="stack form"
      noValidate
      onSubmit={submit}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
        key === 'Enter' && (ctrlKey || metaKey) && currentTarget.requestSubmit()
      }
    >
      <fieldset className="stack" disabled={!mayAct}>
        <FormContext value={state}>
          {typeof children === 'function' ? children({ ...initial, ...each('value') }) : children}
        </FormContext>
      </fieldset>
      {problems[''] && (
        <p role="alert" className="problem text" tabIndex={-1}>
          {problems['']}
        </p>
      )}
      {mayAct && (
        <div className="row end form-foot">
          {draft && (
            <span className="grow quiet">
              {draft === restored ? 'Your draft is back.' : 'Kept as a draft.'}{' '}
              <button
                type="button"
                className="plain"
                onClick={() => {
                  discard();
                  report({});
                  form.current?.querySelector<Control>('[name]')?.focus();
                }}
              >
                Discard it
              </button>
            </span>
          )}
          {onClose && (
            <button type="button" onClick={onClose}>
              Back
            </button>
          )}
          <SteadyButton className="primary" busy={change.isPending}>
            {verb}
          </SteadyButton>
        </div>
      )}
    </form>
  );
}

/** A `Form` in a dialog, for an `Opener`. It closes once the change is made. Closed earlier, it keeps its draft. */
export function FormDialog({
  title,
  wide,
  ...form
}: Props & { title: string; wide?: boolean; onClose: () => void }) {
  return (
    <Dialog title={title} wide={wide} onClose={form.onClose}>
      <Form {...form} />
    </Dialog>
  );
}
