import { useEffect, useState, type ReactNode } from 'react';
import { useChoice } from '../shell/project';

/** As `Segments`, for many options. The first is the default. */
export function Choice({ name, label, options }: { name: string; label: string; options: string[][] }) {
  const [chosen, choose] = useChoice(name, options[0]?.[0]);
  return (
    <select aria-label={label} value={chosen} onChange={({ target }) => choose(target.value)}>
      {options.map(([value, title = value]) => (
        <option key={value} value={value}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** What is in it is not read until it is opened. */
export function Fold({ title, children }: { title: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="card" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && <div className="stack">{children}</div>}
    </details>
  );
}

const TYPING_MS = 300;

/** The text, once the typing has paused. */
export function useSettled(text: string): string {
  const [settled, settle] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => settle(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
