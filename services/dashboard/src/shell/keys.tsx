import { useEffect, useState } from 'react';
import { useNavigate } from 'react-router';
import { Dialog } from '../parts/dialog';
import type { IconName } from './icons';
import { addressOf, useProject } from './project';

export const sections: { title: string; icon: IconName; path: string; key: string }[] = [
  { title: 'Overview', icon: 'overview', path: 'overview', key: 'o' },
  { title: 'Tasks', icon: 'tasks', path: 'tasks', key: 't' },
  { title: 'Merge queue', icon: 'queue', path: 'queue', key: 'q' },
  { title: 'Agents', icon: 'agents', path: 'agents', key: 'a' },
  { title: 'Stewards', icon: 'stewards', path: 'stewards', key: 's' },
  { title: 'Knowledge', icon: 'knowledge', path: 'knowledge', key: 'k' },
  { title: 'Integrations', icon: 'integrations', path: 'integrations', key: 'w' },
  { title: 'Settings', icon: 'settings', path: 'settings', key: ',' },
];

const shortcuts = [
  ...sections.map(({ key, title }) => [`g ${key}`, title]),
  ['/', 'Search'],
  ['n', 'New task, or in the queue a branch to submit'],
  ['Ctrl Enter', 'Submit a form'],
  ['Esc', 'Close a form, and keep its draft'],
  ['?', 'This list'],
];

/** The shortcuts, and the button that lists them. A control takes one by its `aria-keyshortcuts`. */
export function Keys() {
  const [navigate, project] = [useNavigate(), useProject()];
  const [isOpen, setOpen] = useState(false);

  useEffect(() => {
    let last = '';
    function press(event: KeyboardEvent) {
      const isTyping = (event.target as Element).closest('input, textarea, select, dialog');
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const section = last === 'g' ? sections.find(({ key }) => key === event.key) : undefined;
      const control = document.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
      last = event.key;
      if (section) void navigate(addressOf(project, section.path));
      else if (control) {
        event.preventDefault();
        control.focus();
        control.click();
      }
    }
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, [navigate, project]);

  return (
    <>
      <button className="plain" aria-keyshortcuts="?" onClick={() => setOpen(true)}>
        Shortcuts
      </button>
      {isOpen && (
        <Dialog title="Keyboard shortcuts" onClose={() => setOpen(false)}>
          <dl className="facts">
            {shortcuts.map(([keys, what]) => (
              <div key={keys}>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{what}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
