export interface Answered {
  status: number;
  url: string;
  at: number;
  /** The method and the path, as GitHub's description has them. */
  route: string;
  /** Whose limits it goes against. Each repository has its own, so that tests do not slow each other. */
  account: string;
  /** Whether it notifies people. */
  creates: boolean;
}

const [MINUTE_MS, HOUR_MS] = [60_000, 3600_000];
export const githubLimits = {
  countedAnHour: 5000,
  pointsAMinute: 900,
  creationsAMinute: 80,
  creationsAnHour: 500,
};

/** An answer of 304 is free of the hourly limit, though not of the others. */
export const isCounted = ({ status, account }: Answered) => status !== 304 && !account.startsWith('jwt');
const pointsOf = (answers: Answered[]) =>
  answers.reduce((sum, { route }) => sum + (route.startsWith('GET') ? 1 : 5), 0);

/** What an account has used of each limit, in the window that ends at `now`. */
export function usageOf(answers: Answered[], account: string, now: number): typeof githubLimits {
  const hour = answers.filter((it) => it.account === account && it.at > now - HOUR_MS && it.at <= now);
  const minute = hour.filter(({ at }) => at > now - MINUTE_MS);
  return {
    countedAnHour: hour.filter(isCounted).length,
    pointsAMinute: pointsOf(minute),
    creationsAMinute: minute.filter(({ creates }) => creates).length,
    creationsAnHour: hour.filter(({ creates }) => creates).length,
  };
}
