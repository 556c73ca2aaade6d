/**
 * The one stack and browser of the dashboard's tests. `dashboard.test.ts` runs each `*.scenarios.ts` of this folder.
 * Such a file imports `stack` and `open`, and puts its tests in one `describe`, so that `-t <its name>` runs only them.
 */
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { useStack } from '../../harness';
import { openDashboard, startBrowser } from '../../harness/browser';

export const stack = useStack({ split: true, env: { STEWARD_TEMPORAL_UI_URL: 'http://127.0.0.1:8233' } });
let browser: Browser;
let opened: Awaited<ReturnType<typeof openDashboard>>[] = [];

beforeAll(async () => {
  browser = await startBrowser();
});
afterAll(() => browser.close());
afterEach(async () => {
  const faults = opened.flatMap((it) => it.faults);
  await Promise.all(opened.map(({ page }) => page.close()));
  opened = [];
  expect(faults).toEqual([]);
});

/** The project's dashboard in a new browser profile. The test fails if the page throws, or `inspect` finds a fault. */
export async function open({ name }: { name: string }, options?: Parameters<typeof openDashboard>[3]) {
  const dashboard = await openDashboard(browser, stack, name, options);
  opened.push(dashboard);
  return dashboard;
}
