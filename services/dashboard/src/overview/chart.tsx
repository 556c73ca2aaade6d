interface Point {
  label: string;
  value?: number;
  /** Stands for a value that is only partly known. */
  text?: string;
}

interface Props {
  title: string;
  headline: string;
  caption: string;
  points: Point[];
  format: (value: number) => string;
}

export function Chart({ title, headline, caption, points, format }: Props) {
  const most = Math.max(0, ...points.map(({ value = 0 }) => value));
  const told = points.flatMap(({ label, value, text }) =>
    text ? `${label}: ${text}` : value ? `${label}: ${format(value)}` : [],
  );
  return (
    <section className="card chart">
      <h3>{title}</h3>
      <p>
        <span className="headline">{headline}</span> <span className="quiet">{caption}</span>
      </p>
      <div className="bars" role="img" aria-label={`${title}. ${told.join('; ') || 'Nothing yet'}`}>
        <span className="scale">
          {most > 0 ? format(most) : told.length > 0 ? 'Not reported' : 'Nothing yet'}
        </span>
        {points.map(({ label, value, text }, index) => (
          <div
            key={index}
            data-partial={text}
            title={`${label}: ${text ?? (value === undefined ? 'none' : format(value))}`}
          >
            <i style={{ height: value ? `max(3px, ${(100 * value) / most}%)` : 0 }} />
          </div>
        ))}
      </div>
      <p className="axis">
        <span>{points[0]?.label}</span>
        <span>now</span>
      </p>
    </section>
  );
}
