import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { queries } from '../api/queries';
import { useMayAct, type Role } from '../shell/visitor';
import { FormDialog } from './form';
import { dismissNotice, notify } from './notices';
import { SteadyButton } from './steady';

interface ButtonProps {
  primary?: boolean;
  /** It removes or discards something. */
  danger?: boolean;
  /** What it acts on, where a view has many such buttons. */
  about?: string;
  /** The least role that sees it. Defaults to `operator`. */
  needs?: Role;
}

const classOf = ({ primary, danger }: ButtonProps) => (primary ? 'primary' : danger ? 'danger' : undefined);

interface ActionProps extends ButtonProps {
  run: () => Promise<unknown>;
  /** What will happen. With it, a dialog asks first. */
  confirm?: string;
  /** A notice for when it has worked, if the view would not show that. */
  done?: string;
  children: string;
}

/**
 * A button that changes something, once, and shows a refusal as a notice. Key its row by the record's id.
 *
 *     <Action about={name} needs="admin" danger confirm="Its sessions stay." run={() => api…}>Remove</Action>
 */
export function Action({ run, confirm, done, children, ...button }: ActionProps) {
  const label = button.about && `${children} ${button.about}`;
  const change = useMutation({
    mutationFn: run,
    onMutate: dismissNotice,
    onSuccess: () => done && notify(done),
    onError: ({ message }) => notify(message, 'bad'),
    onSettled: () => queries.invalidateQueries(),
  });
  if (!useMayAct(button.needs)) return null;
  if (confirm)
    return (
      <Opener {...button} label={children}>
        {(close) => (
          <FormDialog
            title={`${label ?? children}?`}
            verb={`Yes, ${children.toLowerCase()}`}
            draft=""
            needs={button.needs}
            run={run}
            done={done}
            onClose={close}
          >
            <p className="text">{confirm}</p>
          </FormDialog>
        )}
      </Opener>
    );
  return (
    <SteadyButton
      type="button"
      className={classOf(button)}
      aria-label={label}
      busy={change.isPending}
      onClick={() => change.mutate()}
    >
      {children}
    </SteadyButton>
  );
}

interface OpenerProps extends ButtonProps {
  label: string;
  shortcut?: string;
  /** The button goes. What it has opened stays, with what was typed. */
  hidden?: boolean;
  children: (close: () => void) => ReactNode;
}

/**
 * As `Action`, for a change that asks something first.
 *
 *     <Opener label="Edit" about={name}>{(close) => <FormDialog onClose={close} …/>}</Opener>
 */
export function Opener({ label, shortcut, hidden, children, ...button }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  if (!useMayAct(button.needs)) return null;
  return (
    <>
      {!hidden && (
        <SteadyButton
          type="button"
          className={classOf(button)}
          aria-label={button.about && `${label} ${button.about}`}
          aria-haspopup="dialog"
          aria-keyshortcuts={shortcut}
          onClick={() => setOpen(true)}
        >
          {label}
        </SteadyButton>
      )}
      {isOpen && children(() => setOpen(false))}
    </>
  );
}
