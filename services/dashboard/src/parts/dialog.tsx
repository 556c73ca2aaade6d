import { useEffect, useId, useRef, type ReactNode } from 'react';
import { createPortal } from 'react-dom';

interface Props {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Escape closes it, and the focus goes back to what opened it. A click outside does nothing. */
export function Dialog({ title, wide, onClose, children }: Props) {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement as HTMLElement | null];
    element?.showModal();
    return () =>
      (opener?.isConnected ? opener : document.getElementById('main'))?.focus({ preventScroll: true });
  }, [dialog]);
  // Outside its opener's row, so that it takes none of that row's styles.
  return createPortal(
    <dialog
      ref={dialog}
      className={wide ? 'wide' : undefined}
      aria-labelledby={id}
      onClose={({ target }) => target === dialog.current && onClose()}
    >
      <h2 id={id}>{title}</h2>
      {children}
      <button className="plain close" aria-label="Close" onClick={onClose}>
        ✕
      </button>
    </dialog>,
    document.getElementById('main') ?? document.body,
  );
}
