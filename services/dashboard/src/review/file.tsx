import type { FileDiff } from '@steward/api/task/v1/review';
import { useCallback, useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { getChangeKey, type ChangeData } from 'react-diff-view';
import { isAt, nameOf, type Drafts, type Place } from './drafts';
import { Lines } from './lines';
import { blocksOf, placeOf, remarksOn, visible } from './patch';

interface Props {
  file: FileDiff;
  commit: string;
  /** Unset if the viewer cannot comment. */
  drafts?: Drafts;
  /** The old side is no commit's, so its lines take no comments. */
  isSince: boolean;
}

const steps: Record<string, number> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 20, PageUp: -20 };

export function Counts({ binary, added, removed }: Pick<FileDiff, 'binary' | 'added' | 'removed'>) {
  if (binary) return <span className="quiet">binary</span>;
  return (
    <span className="nowrap">
      <span data-tone="good">+{added}</span> <span data-tone="bad">−{removed}</span>
    </span>
  );
}

interface EditorProps {
  place: Place;
  text: string;
  /** Changes each time that its line is picked. */
  picked?: object;
  onChange: (text?: string) => void;
  onLeave: () => void;
}

function Editor({ place, text, picked, onChange, onLeave }: EditorProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => picked && box.current?.focus(), [picked]);
  return (
    <div className="comment">
      <textarea
        ref={box}
        aria-label={`Comment on ${nameOf(place)}`}
        placeholder="It is sent when you send the change back."
        rows={2}
        value={text}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => {
          if (key !== 'Escape' && !(key === 'Enter' && (ctrlKey || metaKey))) return;
          if (!text.trim()) onChange();
          onLeave();
        }}
      />
      <button
        className="plain"
        aria-label={`Remove the comment on ${nameOf(place)}`}
        onClick={() => {
          onChange();
          onLeave();
        }}
      >
        Remove
      </button>
    </div>
  );
}

/** A file's lines are one stop of the Tab key, within which the arrows choose a line. */
export function FileLines({ file: { path, patch, binary }, commit, drafts, isSince }: Props) {
  const blocks = useMemo(() => blocksOf(patch), [patch]);
  const changes = useMemo(() => blocks.flatMap(({ hunk }) => hunk.changes), [blocks]);
  const remarks = useMemo(() => remarksOn(patch), [patch]);
  const box = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState<ChangeData>();
  const [picked, setPicked] = useState<{ change: ChangeData }>();
  const pick = useCallback(
    (change: ChangeData) => {
      setCursor(change);
      if (!isSince || change.type !== 'delete') setPicked({ change });
    },
    [isSince],
  );
  const own = drafts?.all.filter((it) => it.path === path && it.commit === commit) ?? [];
  const at = cursor ? changes.indexOf(cursor) : -1;

  function press(event: KeyboardEvent) {
    if (event.target !== box.current || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = steps[event.key];
    if (step) setCursor(changes[Math.max(0, Math.min(changes.length - 1, at + step))]);
    else if (drafts && cursor && ['Enter', 'c'].includes(event.key)) pick(cursor);
    else return;
    event.preventDefault();
  }

  function widgetsOf(lines: ChangeData[]): Record<string, ReactNode> | undefined {
    if (!drafts || (own.length === 0 && !picked)) return undefined;
    const widgets = lines.flatMap((change) => {
      const place = { commit, path, ...placeOf(change) };
      const draft = isSince && place.removed ? undefined : own.find((it) => isAt(it, place));
      const isPicked = picked?.change === change;
      if (!draft && !isPicked) return [];
      const editor = (
        <Editor
          place={place}
          text={draft?.text ?? ''}
          picked={isPicked ? picked : undefined}
          onChange={(text) => drafts.set(place, text)}
          onLeave={() => {
            setPicked(undefined);
            box.current?.focus({ preventScroll: true });
          }}
        />
      );
      return [[getChangeKey(change), editor] as const];
    });
    return widgets.length > 0 ? Object.fromEntries(widgets) : undefined;
  }

  return (
    <>
      {[...remarks, ...(binary ? ['It is binary, so no lines are shown.'] : [])].map((text) => (
        <p key={text} className="hunk-head">
          {text}
        </p>
      ))}
      {blocks.length > 0 && (
        <div
          ref={box}
          role="group"
          aria-label={`Changes to ${visible(path)}`}
          data-commentable={drafts && ''}
          tabIndex={0}
          onKeyDown={press}
        >
          {blocks.map((block) => (
            <Lines
              key={block.start}
              block={block}
              selected={
                at >= block.start && at < block.start + block.hunk.changes.length ? cursor : undefined
              }
              widgets={widgetsOf(block.hunk.changes)}
              onPick={drafts && pick}
            />
          ))}
          <p className="unseen" aria-live="polite">
            {cursor &&
              `${cursor.type === 'insert' ? 'added ' : ''}${nameOf({ path, ...placeOf(cursor) })}: ${cursor.content}`}
          </p>
        </div>
      )}
    </>
  );
}
