const tones = {
  good: 'merged landed done passed completed approved resolved active allowed',
  busy: 'in_progress testing merging running working planning starting review queued pending',
  warn: 'refused reverted awaiting_approval awaiting_push deferred waiting paused stopped stopping disabled proposed acknowledged stale flaky blocked medium interrupted',
  bad: 'failed test_failed conflict rejected escalation high',
};

export const toneOf = (state: string): string =>
  Object.entries(tones).find(([, states]) => states.split(' ').includes(state))?.[0] ?? 'calm';

export const labelOf = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/** A state of any kind. One that this page has never heard of is shown too. */
export function Badge({ state, tone = toneOf(state) }: { state: string; tone?: string }) {
  return (
    <span className="badge" data-tone={tone}>
      {labelOf(state)}
    </span>
  );
}
