const shapes = {
  more: 'M4 7h16M4 12h16M4 17h16',
  overview: 'M4 19V11M10 19V5M16 19v-6M21 19H3',
  tasks: 'M4 6l2 2 3-4M4 16l2 2 3-4M13 7h7M13 17h7',
  queue: 'M7 4v16M7 15c0-5 10-2 10-10M5 4h4M15 5h4',
  agents: 'M6 8h12v10H6zM12 4v4M10 13h.01M14 13h.01M3 12v3M21 12v3',
  stewards: 'M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4',
  integrations: 'M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3',
  knowledge: 'M12 7c-2-2-5-2-8-2v13c3 0 6 0 8 2 2-2 5-2 8-2V5c-3 0-6 0-8 2zM12 7v13',
  settings: 'M4 7h9M17 7h3M15 4v6M4 17h3M11 17h9M9 14v6',
};

export type IconName = keyof typeof shapes;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden>
      <path d={shapes[name]} />
    </svg>
  );
}

export function Logo() {
  return (
    <svg className="logo" viewBox="0 0 24 24" aria-hidden>
      <rect width="24" height="24" rx="6" />
      <path d="M7 6v12M7 14c0-4 10-1 10-8" />
    </svg>
  );
}
