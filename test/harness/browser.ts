import { join } from 'node:path';
import { onPath } from '@steward/process';
import axe from 'axe-core';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import type { Stack } from './stack';

export function startBrowser() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const executablePath = process.env.STEWARD_TEST_CHROMIUM ?? names.flatMap(onPath)[0];
  if (!executablePath)
    throw new Error('these tests need Chromium. Put it on PATH, or name it in STEWARD_TEST_CHROMIUM.');
  return chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** A new browser profile at the address that `steward open` gives. `faults` collects all that should never happen. */
export async function openDashboard(
  browser: Browser,
  stack: Stack,
  project: string,
  { token = stack.token, ...options }: BrowserContextOptions & { token?: string } = {},
) {
  const { stdout, stderr } = await stack.cli(['open', '--no-browser', '--json', '--project', project], {
    env: { STEWARD_TOKEN: token },
  });
  if (!stdout) throw new Error(stderr);
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, ...options });
  page.setDefaultTimeout(45_000);
  const origin = `http://${stack.address}`;
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on(
    'console',
    (message) => message.text().includes('Content Security Policy') && faults.push(message.text()),
  );
  page.on(
    'request',
    (request) => request.url().startsWith(origin) || faults.push(`asked for ${request.url()}`),
  );
  // A button that has just moved under the pointer takes no click. A person would click again, and so does this.
  await page.addInitScript(
    "addEventListener('click', (it) => (window.wasHeld = it.defaultPrevented && !!it.target.closest('[data-steady]')))",
  );
  async function press(button: Locator) {
    do await button.click();
    while (await page.evaluate('window.wasHeld').catch(() => false));
  }

  await page.goto(JSON.parse(stdout).url);
  await page.getByRole('heading', { name: 'Overview' }).waitFor();

  /** Fills the fields of the open dialog, by their labels. */
  async function fill(values: Record<string, string>) {
    for (const [label, value] of Object.entries(values)) {
      const field = page.getByRole('dialog').getByLabel(label, { exact: true });
      if (await field.evaluate((it) => it.tagName === 'SELECT')) await field.selectOption(value);
      else await field.fill(value);
    }
  }

  return {
    page,
    faults,
    fill,
    /** Fills the open dialog, presses its button and waits until it has closed. */
    submit: async (name: string, values: Record<string, string> = {}) => {
      await fill(values);
      await press(page.getByRole('dialog').getByRole('button', { name, exact: true }));
      await page.getByRole('dialog').waitFor({ state: 'detached' });
    },
    click: (name: string) => press(page.getByRole('button', { name, exact: true })),
    sees: (text: string | RegExp) =>
      page.getByRole('main').getByText(text).filter({ visible: true }).first().waitFor(),
    /** The error that is shown at a field, once the focus has gone there. */
    problemAt: async (label: string) => {
      const field = page.getByLabel(label, { exact: true }).and(page.locator('[aria-invalid=true]:focus'));
      return page.locator('.field', { has: field }).getByRole('alert').innerText();
    },
    /** Adds to `faults` what is wrong with the view as it is, at its own width and a phone's. Saves both as `name`. */
    inspect: async (name: string) => {
      const own = page.viewportSize()!;
      for (const size of [{ width: 390, height: 844 }, own]) {
        await page.setViewportSize(size);
        const shots = process.env.STEWARD_TEST_SHOTS;
        const fullPage = (await page.locator('dialog[open]').count()) === 0;
        if (shots) await page.screenshot({ path: join(shots, `${name}-${size.width}.png`), fullPage });
        if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
          faults.push(`${name} scrolls sideways at ${size.width} pixels`);
      }
      faults.push(...(await seriousAxeFindings(page)).map((it) => `${name}: ${it}`));
    },
    /** As `visit` without loading the page again, and until each read of the view has had its first answer. */
    follow: async (path: string) => {
      await page.evaluate(goAndRead, `/projects/${project}/${path}`);
      await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
    },
    visit: async (path: string) => {
      await page.goto(`${origin}/projects/${project}/${path}`);
      await page.getByRole('heading', { level: 1 }).waitFor();
      await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
    },
  };
}

/** Runs in the page, where a read that is cut off settles too. */
async function goAndRead(address: string) {
  const [reads, plainFetch] = [new Map<string, Promise<unknown>>(), fetch];
  globalThis.fetch = (path, init) => {
    const [key, answer] = [
      `${path as string} ${(init?.body as Uint8Array | undefined)?.join()}`,
      plainFetch(path, init),
    ];
    if (!reads.has(key))
      reads.set(
        key,
        answer.then((it) => it.clone().arrayBuffer()).catch(() => undefined),
      );
    return answer;
  };
  history.pushState(null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
  for (let seen = -1; seen < reads.size;) {
    seen = reads.size;
    await Promise.all(reads.values());
    await new Promise((resolve) =>
      requestAnimationFrame(() => requestIdleCallback(resolve, { timeout: 500 })),
    );
  }
  globalThis.fetch = plainFetch;
}

export async function seriousAxeFindings(page: Page): Promise<string[]> {
  if (await page.evaluate('!window.axe')) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  return violations.flatMap(({ id, impact, nodes }) =>
    impact === 'serious' || impact === 'critical' ? `${id}: ${nodes[0]?.html}` : [],
  );
}
