import { useState } from 'react';
import { api } from '../api/api';
import { useProject } from '../shell/project';
import { useMayAct } from '../shell/visitor';
import { useDraftText } from './draft';
import { submitOnEnter, useChange, useRequestId } from './form';

/** Sends messages to a channel. `before` is done first, such as starting the agent that is to read them. */
export function Composer({ channel, before }: { channel: string; before?: () => Promise<unknown> }) {
  const [project, idFor] = [useProject(), useRequestId()];
  const [content, setContent] = useDraftText(`channel/${channel}`);
  const [sent, setSent] = useState(0);
  const send = useChange(async () => {
    await before?.();
    await api.messages.sendMessage({ project, channel, content, requestId: idFor([content, sent]) });
    setContent('');
    setSent(sent + 1);
  });
  if (!useMayAct()) return null;
  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (content.trim() && !send.isPending) send.mutate(undefined);
      }}
    >
      <textarea
        aria-label={`Message to ${channel}`}
        placeholder={`Message to ${channel}. Shift+Enter makes a new line.`}
        rows={2}
        value={content}
        readOnly={send.isPending}
        onChange={({ target }) => setContent(target.value)}
        onKeyDown={submitOnEnter}
      />
      <button className="primary">Send</button>
      {send.error && (
        <p role="alert" className="problem">
          {send.error.message}
        </p>
      )}
    </form>
  );
}
