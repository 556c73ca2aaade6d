import type {
  ReadTranscriptResponse,
  Session,
  TranscriptEntry,
} from '@steward/api/agent_registry/v1/session';
import { useQuery } from '@tanstack/react-query';
import { memo, useRef, useState } from 'react';
import { api } from '../api/api';
import { queries } from '../api/queries';
import { labelOf } from '../parts/badge';
import { Follow } from '../parts/follow';
import { Markdown, withoutColours } from '../parts/markdown';
import { Loaded } from '../parts/page';

/** In characters. */
const WINDOW = 60_000;
const FOLDED = 1500;
const EVERY_MS = 700;

type Piece = ReadTranscriptResponse;

/**
 * Adds what is new, and lets go of the start once there is far more than was asked for. While the reader has scrolled
 * up, nothing is let go of, and what would not fit waits until they return.
 */
async function readOn(
  sessionId: string,
  wanted: number,
  known: Piece[],
  isHeld: () => boolean,
  signal: AbortSignal,
): Promise<Piece[]> {
  const read = async (request: object) =>
    (await api.sessions.readTranscript({ sessionId, ...request }, signal)).filter(
      ({ entries }) => entries.length > 0,
    );
  const [start, end] = [known[0]?.start ?? 0, known.at(-1)?.position ?? 0];
  const fresh = await read({ after: end, last: wanted });
  const skips = (fresh[0]?.start ?? end) > end;
  if (skips && !isHeld()) return fresh;
  const earlier =
    start > 0 && end - start < wanted ? await read({ before: start, last: wanted - (end - start) }) : [];
  const all = [...earlier, ...known, ...fresh];
  if (isHeld()) return skips || end - start > 4 * wanted ? [...earlier, ...known] : all;
  return all.filter(({ position }) => position > (all.at(-1)?.position ?? 0) - 2 * wanted);
}

/** Text comes in chunks, which belong together. */
function joined(pieces: Piece[]): (TranscriptEntry & { key: string })[] {
  const entries: (TranscriptEntry & { key: string })[] = [];
  for (const { start, entries: own } of pieces) {
    for (const [index, entry] of own.entries()) {
      const last = entries.at(-1);
      if (last?.kind === entry.kind && ['agent', 'thought', 'output'].includes(entry.kind))
        last.text += entry.text;
      else entries.push({ ...entry, key: `${start}/${index}` });
    }
  }
  return entries.filter(({ kind }) => kind !== 'turn_end');
}

interface EntryProps {
  kind: string;
  text: string;
  speaker: string;
  isHeld: boolean;
}

const Entry = memo(function Entry({ kind, text, speaker, isHeld }: EntryProps) {
  const [isWhole, setWhole] = useState(false);
  // A command's output shows its end, and a reader who has scrolled up keeps the part that they were shown.
  const latest = Math.max(0, text.length - (kind === 'output' ? WINDOW / 4 : FOLDED));
  const [excess, setExcess] = useState(latest);
  if (!isHeld && excess !== latest) setExcess(latest);
  const isFolded = !isWhole && kind !== 'agent' && excess > 0;
  const shown = !isFolded ? text : kind === 'output' ? text.slice(excess) : `${text.slice(0, FOLDED / 2)}…`;
  return (
    <div className="entry" data-kind={kind}>
      <span className="who">{kind === 'agent' ? speaker : labelOf(kind)}</span>
      <div>
        {isFolded && (
          <button className="plain" onClick={() => setWhole(true)}>
            Show all {text.length.toLocaleString()} characters
          </button>
        )}
        {kind === 'agent' || kind === 'prompt' ? (
          <Markdown text={shown} />
        ) : (
          <p className="text">{withoutColours(shown)}</p>
        )}
      </div>
    </div>
  );
});

export function Transcript({ session: { id, agent, status } }: { session: Session }) {
  const [wanted, setWanted] = useState(WINDOW);
  const [isHeld, setHeld] = useState(false);
  // A read that is under way must see it too.
  const held = useRef(false);
  const queryKey = ['transcript', id];
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) =>
      readOn(id, wanted, queries.getQueryData(queryKey) ?? [], () => held.current, signal),
    refetchInterval: status === 'ended' ? 3 * EVERY_MS : EVERY_MS,
  });
  return (
    <Loaded query={query}>
      {(pieces) => (
        <Follow label={`Transcript of ${agent}`} onHold={(it) => setHeld((held.current = it))}>
          {(pieces[0]?.start ?? 0) > 0 && (
            <button
              onClick={() => setWanted((pieces.at(-1)?.position ?? 0) - (pieces[0]?.start ?? 0) + WINDOW)}
            >
              Show earlier
            </button>
          )}
          {joined(pieces).map(({ key, kind, text }) => (
            <Entry key={key} kind={kind} text={text} speaker={agent} isHeld={isHeld} />
          ))}
          {pieces.length === 0 && (
            <p className="quiet">
              {status === 'ended' ? 'This session printed nothing.' : 'Nothing has been said yet.'}
            </p>
          )}
        </Follow>
      )}
    </Loaded>
  );
}
