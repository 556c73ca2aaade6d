import { useSyncExternalStore } from 'react';

const SHOWN_MS = 6000;
const listeners = new Set<() => void>();
let notice: { text: string; tone: string } | undefined;

function show(next: typeof notice): void {
  notice = next;
  for (const listener of listeners) listener();
}

/** Says something in the corner of the page. A bad one stays until it is dismissed or replaced. */
export function notify(text: string, tone: 'good' | 'calm' | 'bad' = 'good'): void {
  const next = { text, tone };
  show(next);
  if (tone !== 'bad') setTimeout(() => notice === next && show(undefined), SHOWN_MS);
}

export const dismissNotice = (): void => show(undefined);

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** A notice outlasts its button, which may have gone with what it was about. */
export function Notices() {
  const shown = useSyncExternalStore(subscribe, () => notice);
  return (
    <div aria-live="polite">
      {shown && (
        <div
          role={shown.tone === 'bad' ? 'alert' : undefined}
          className="notice banner"
          data-tone={shown.tone}
        >
          <span className="text">{shown.text}</span>
          {shown.tone === 'bad' && <button onClick={dismissNotice}>Dismiss</button>}
        </div>
      )}
    </div>
  );
}
