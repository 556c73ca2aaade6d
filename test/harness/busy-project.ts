import { release, scripted } from './agents';
import { waitFor } from './project';
import { command, cron, customSteward, runNow } from './runs';
import type { Stack } from './stack';
import { until } from './until';

const ledger = `| id | path | symbol | confidence | evidence | state | reason |
|---|---|---|---|---|---|---|
| c-4f2a09d1 | src/cart-old.js | | medium | No entry point reaches it. Its live twin is src/cart.js. | proposed | |
| c-77b0e3aa | package.json | left-pad | high | Nothing imports, runs or names it. | wont-fix | Needed by the billing job |
`;

/** A project in the middle of a working day, with something in every view. Call `finish` to let its gates end. */
export async function busyProject(stack: Stack) {
  const test = `echo "Running 42 tests"; [ ! -e broken ] || { echo "FAIL cart: expected 3 items, got 2"; exit 1; }; [ ! -e slow ] || { ${waitFor('gate')}; }`;
  const project = await stack.project({
    name: 'shop',
    test,
    slots: 3,
    protect: ['deploy/**'],
    files: { '.steward/backlog.md': ledger, 'src/cart.js': 'export const total = 0;\n' },
  });
  const { steward } = project;
  const submit = (message, files) => project.submit(files, { message });

  await scripted(project, { name: 'worker-1' }, [
    {
      when: '# Add up',
      do: [
        { say: 'I will **sum the lines** in `cart.js`.' },
        {
          edit: 'src/cart.js',
          text: 'export const total = (lines) =>\n  lines.reduce((sum, { price }) => sum + price, 0);\n',
        },
        { run: 'wc -l src/cart.js' },
        { usage: { inputTokens: 9000, outputTokens: 800, costUsd: 1.42 } },
        release('worker-1'),
      ],
    },
  ]);
  const plan = await steward.createPlan({
    title: 'Checkout',
    description: 'Let customers pay for their cart.',
  });
  const inPlan = (title, ...after) =>
    steward.createTask({
      title,
      planId: plan.id,
      after: after.map(({ id }) => id),
      description: 'Prices are in **cents**. Keep the cart’s API as it is.',
      acceptance: 'The tests of the cart pass.',
    });
  const landed = await project.waitFor(await inPlan('Add up the cart'), { resolution: 'merged' });
  await steward.stopAgent('worker-1');
  const [discount, tax] = [
    await inPlan('Apply discount codes', landed),
    await inPlan('Work out sales tax', landed),
  ];
  await inPlan('Email the receipt', await inPlan('Take the payment', discount, tax));
  await steward.claimTask({ id: tax.id, agent: 'laptop' });
  await steward.handOffTask(tax.id, {
    agent: 'laptop',
    message: 'The rates are in place. Rounding is left.',
  });
  await steward.claimTask({ id: discount.id, agent: 'laptop' });
  await steward.acquireLocks(discount.id, ['src/discounts/**'], { agent: 'laptop' });
  await steward.setPresence({ agent: 'laptop', purpose: 'Validating codes against their expiry' });
  await steward.deferTask(
    (await steward.createTask({ title: 'Move to the new payment API', priority: 2 })).id,
    { reason: 'The sandbox account has not been approved yet.' },
  );

  const ejected = await project.waitFor(await submit('Merge equal lines in the cart', { broken: '' }), {
    mergeStatus: 'test_failed',
  });
  await project.waitFor(await submit('Raise the replicas to three', { 'deploy/app.yaml': 'replicas: 3\n' }), {
    mergeStatus: 'awaiting_approval',
  });
  await customSteward(
    project,
    'audit',
    [command('echo "0 vulnerabilities in 212 packages"'), command('echo "Report written"')],
    { triggers: [cron('0 9 * * MON')] },
  );
  const run = await runNow(project, 'audit');
  await submit('Cache product images', { slow: '' });
  await project.reached('gate');
  for (const title of ['Show stock on the product page', 'Translate the footer'])
    await submit(title, { [title]: '' });

  await scripted(project, { name: 'director', role: 'director', permissions: { run: 'ask' } }, [
    {
      when: 'left',
      do: [
        {
          say: 'Four tasks of **Checkout** are left:\n\n1. Discounts, in progress\n2. Sales tax, ready\n3. Payment and the receipt, which wait for both',
        },
        { run: 'git log --oneline -5' },
      ],
    },
  ]);
  await steward.startSession('director', { initialPrompt: 'What is left before we can ship checkout?' });
  await until('the director asks', async () => (await steward.listPermissionRequests())[0]);
  await steward.saveMemory({
    kind: 'warning',
    title: 'Prices are whole cents',
    content: 'Never use floats for money: `0.1 + 0.2` is not `0.3`.',
    scopePath: 'src',
  });
  const document = await steward.createDocument({
    title: 'Releasing',
    category: 'runbook',
    content: '## Steps\n\n1. Pause the queue.\n2. Tag the target.',
  });
  const error = await steward.reportError({
    message: 'TypeError: cart.lines is not iterable',
    trace: '    at total (src/cart.js:2:9)',
  });
  await steward.createChannel('releases');
  await steward.sendMessage({
    channel: 'inbox',
    kind: 'escalation',
    content: 'The payment sandbox refuses our key. Can someone renew it?',
  });

  const [gate] = await steward.listGates({ taskId: ejected.id });
  const pages = [
    `tasks/${landed.id}`,
    `tasks/${landed.id}?show=diff`,
    `tasks/${landed.id}?show=transcript`,
    `tasks/${tax.id}?show=handoffs`,
    `tasks/${ejected.id}?show=gate_log`,
    `tasks/${ejected.id}/review`,
    `tasks/${discount.id}`,
    `tasks/plans/${plan.id}`,
    `queue/${gate!.id}`,
    'agents/director',
    'stewards/audit',
    `stewards/runs/${run.id}`,
    `knowledge/documents/${document.id}`,
    `knowledge/errors/${error.id}`,
  ];
  return { ...project, pages, finish: () => project.release('gate') };
}
