import { useId, useSyncExternalStore, type ComponentProps } from 'react';

/** About the time that a person needs to see a change and hold back a click. */
const HOLD_MS = 700;
const listeners = new Set<() => void>();
const holds = new Map<string, number>();

const buttonAt = (target: unknown) =>
  target instanceof Element ? target.closest<HTMLElement>('[data-steady]') : null;
const meaningOf = (button: HTMLElement | null) =>
  button ? [button.dataset.steady, button.ariaLabel, button.textContent].join() : '';

function hold(id: string): void {
  const release = () => {
    holds.delete(id);
    for (const listener of listeners) listener();
  };
  clearTimeout(holds.get(id));
  holds.set(id, window.setTimeout(release, HOLD_MS));
  for (const listener of listeners) listener();
}

/** Holds a button that has come under a resting pointer, or that has changed its meaning under the focus. */
export function watchButtons(): void {
  let [x, y, pointed, focused] = [-1, -1, '', ''];
  function point(event: PointerEvent) {
    [x, y, pointed] = [event.clientX, event.clientY, meaningOf(buttonAt(event.target))];
  }
  addEventListener('pointermove', point, true);
  addEventListener('pointerdown', point, true);
  addEventListener('focusin', ({ target }) => (focused = meaningOf(buttonAt(target))));
  addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && buttonAt(event.target) && event.preventDefault(),
  );

  new MutationObserver(() => {
    const [under, active] = [buttonAt(document.elementFromPoint(x, y)), buttonAt(document.activeElement)];
    if (under && meaningOf(under) !== pointed) hold(`pointer ${under.dataset.steady ?? ''}`);
    if (active && meaningOf(active) !== focused) hold(`focus ${active.dataset.steady ?? ''}`);
    [pointed, focused] = [meaningOf(under), meaningOf(active)];
  }).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ['aria-label'],
  });
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** A button that takes only a click that was meant for it: not the second of a double click, and none while held. */
export function SteadyButton({ busy, onClick, ...props }: ComponentProps<'button'> & { busy?: boolean }) {
  const id = useId();
  const isHeld = useSyncExternalStore(
    subscribe,
    () => holds.has(`pointer ${id}`) || holds.has(`focus ${id}`),
  );
  return (
    <button
      {...props}
      data-steady={id}
      data-busy={busy || undefined}
      aria-disabled={busy || isHeld}
      onClick={(event) => {
        // A key's click has no count, and has nothing to do with where the pointer rests.
        const by = event.detail > 0 ? 'pointer' : 'focus';
        if (busy || event.detail > 1 || holds.has(`${by} ${id}`)) event.preventDefault();
        else onClick?.(event);
      }}
    />
  );
}
