import { decode, firstInvalidLine } from '@steward/text';
import { useRef, useState } from 'react';

/** More than this makes a text area too slow to use. */
const MOST_MIB = 8;

async function textOf(file: File): Promise<string> {
  if (file.size > MOST_MIB * 2 ** 20)
    throw new Error(`${file.name} is over ${MOST_MIB} MiB. Use the steward command for it.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const text = decode(bytes);
  const line = firstInvalidLine(bytes, text);
  if (line) throw new Error(`Line ${line} of ${file.name} is not valid UTF-8 or UTF-16. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}

/** Reads a text file as the command line does. A refusal shows until the field's `value` changes. */
export function FileLoader({ value, onLoad }: { value: string; onLoad: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const [refusal, setRefusal] = useState<{ message: string; value: string }>();
  const problem = refusal?.value === value && refusal.message;
  return (
    <div className="row">
      <button type="button" onClick={() => input.current?.click()}>
        Load a file…
      </button>
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          setRefusal(undefined);
          if (file)
            textOf(file).then(onLoad, (error: unknown) =>
              setRefusal({ message: (error as Error).message, value }),
            );
          target.value = '';
        }}
      />
      {problem && (
        <p role="alert" className="problem">
          {problem}
        </p>
      )}
    </div>
  );
}
