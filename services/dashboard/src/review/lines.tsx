import { memo, useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { Diff, getChangeKey, Hunk, type ChangeData } from 'react-diff-view';
import { markWords, type Block } from './patch';

const LINE_PX = 20;

interface Props {
  block: Block;
  /** The line that the keyboard is on, if it is one of these. */
  selected?: ChangeData;
  /** What stands under lines, by their keys. */
  widgets?: Record<string, ReactNode>;
  onPick?: (change: ChangeData) => void;
}

function Table({ block: { hunk }, selected, widgets, onPick }: Props) {
  const tokens = useMemo(() => markWords(hunk), [hunk]);
  const gutterEvents = useMemo(
    () => ({ onClick: ({ change }: { change: ChangeData | null }) => change && onPick?.(change) }),
    [onPick],
  );
  return (
    <Diff
      viewType="unified"
      diffType="modify"
      hunks={[hunk]}
      tokens={tokens}
      widgets={widgets}
      selectedChanges={selected && [getChangeKey(selected)]}
      gutterEvents={gutterEvents}
    >
      {() => <Hunk hunk={hunk} />}
    </Diff>
  );
}

/** Until a block comes near the screen it is plain text, which costs little and which the browser's search finds. */
export const Lines = memo(function Lines(props: Props) {
  const { block, selected, widgets } = props;
  const { changes, content } = block.hunk;
  const box = useRef<HTMLDivElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    if (isNear || !box.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: '600px' },
    );
    observer.observe(box.current);
    return () => observer.disconnect();
  }, [isNear]);
  useEffect(() => {
    if (selected) box.current?.querySelector('.diff-code-selected')?.scrollIntoView({ block: 'nearest' });
  }, [selected]);

  return (
    <>
      {block.isFirst && <p className="hunk-head">{content}</p>}
      <div
        ref={box}
        className="lines"
        style={{ containIntrinsicHeight: `auto ${changes.length * LINE_PX}px` }}
      >
        {isNear || selected || widgets ? <Table {...props} /> : changes.map((it) => it.content).join('\n')}
      </div>
    </>
  );
});
