import { describe, expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { until } from '../../harness';
import { flagsByTitle, requests, script, secret, setUp, stack, titles } from './setup';

describe('the auditor and synthesis', () => {
  const related = [
    ['Webhooks arrive twice', 'Stripe retries a webhook delivery, so the handler must be idempotent.'],
    ['Store the event id', 'The Stripe webhook handler saves each event id to skip retries.'],
    ['Answer webhooks fast', 'Stripe retries when the webhook handler takes over ten seconds.'],
  ];
  const saveRelated = async (save) => {
    for (const [title, content] of related) await save(title, { content, scopePath: 'src/billing' });
    await save('Fonts load late', { content: 'Preload the heading font in the page template.' });
  };

  test('with no model, the auditor flags each kind of fault and spares what only looks like one', async () => {
    const project = await setUp({ files: { 'src/a.ts': '', 'old/b.ts': '' } });
    const { steward, plain, save } = project;
    await save('Blank', { content: ' TODO ' });
    await save('Be careful', { content: 'Things here can break.' });
    await save('Original', {
      content: 'The nightly export job must run after the database backup has ended.',
    });
    await save('Copy', {
      content: 'The nightly export job must always run after the database backup has ended!',
    });
    await save('Opposite', {
      content: 'The nightly export job must not run after the database backup has ended.',
    });
    await save('Leak', { content: `Deploy with ${secret}` });
    await save('Folder removed', { scopePath: 'old' });
    await save('Deleted module', { scopePath: 'src/gone.ts' });
    await save('Login topic', { scopePath: 'auth/login' });
    await save('Planned module', { scopePath: 'src/planned.ts' });
    await steward.createTask({ title: 'Plan', files: ['src/planned.ts'] });
    const faults = { Blank: ['empty'], 'Be careful': ['vague'], Copy: ['duplicate'], Leak: ['secret'] };

    const counts = await plain.auditMemories();
    expect(await flagsByTitle(steward)).toEqual({ ...faults, 'Deleted module': ['files_gone'] });
    expect(counts).toEqual({ checked: 10, flagged: 5 });

    await project.waitFor(await project.submit({ 'old/b.ts': null, 'src/gone.ts': '' }), {
      resolution: 'merged',
    });
    await plain.auditMemories();
    expect(await flagsByTitle(steward)).toEqual({ ...faults, 'Folder removed': ['files_gone'] });
  });

  test('with no model, a cluster gives one insight that cites it, once, even if that is rejected', async () => {
    const { steward, plain, save } = await setUp();
    await saveRelated(save);

    const runs = await Promise.all([plain.synthesizeMemories(), plain.synthesizeMemories()]);

    const [insight, ...others] = runs.flatMap(({ insights }) => insights);
    expect(others).toEqual([]);
    expect(insight).toMatchObject({ status: 'proposed', scopePath: 'src/billing' });
    expect(insight.title).toMatch(/webhook/i);
    const cited = await Promise.all(insight.cites.map((id) => steward.getMemory(id)));
    expect(titles(cited)).toEqual(related.map(([title]) => title));
    await steward.updateMemory(insight.id, { status: 'rejected' });
    expect((await plain.synthesizeMemories()).insights).toEqual([]);
  });

  test('a chat model finds rewordings and writes insights, sees no secret and decides nothing else', async () => {
    const { steward, save } = await setUp();
    await saveRelated(save);
    const leak = await save('Stripe webhook handler key', { content: secret, scopePath: 'src/billing' });
    const first = await save('Dates are stored in UTC', {
      content: 'Store every date in UTC in the database.',
    });
    const second = await save('UTC in the database', { content: 'The database holds each date as UTC.' });
    const general = await save('Quality matters', { content: 'Deliver excellent software.' });

    expect((await steward.auditMemories()).notice).toMatch(/HTTP 503/);
    script.chat = () => 'Certainly! {"vague": 7}';
    expect(await steward.auditMemories()).toMatchObject({
      flagged: 1,
      notice: expect.stringMatching(/form/),
    });
    const duplicates = [
      [first.id, second.id],
      [general.id, first.id],
    ];
    script.chat = () =>
      `\`\`\`json\n${JSON.stringify({ vague: [general.id, leak.id, 'm-0'], duplicates })}\n\`\`\``;
    await steward.auditMemories();
    script.chat = () => 503;
    expect(await steward.auditMemories()).toEqual({ checked: 8, flagged: 3 });
    expect(await flagsByTitle(steward)).toEqual({
      [leak.title]: ['secret'],
      [second.title]: ['duplicate'],
      [general.title]: ['vague'],
    });

    script.chat = (shown) =>
      JSON.stringify({ title: `Of ${shown.length}`, content: 'Dedupe.', status: 'approved' });
    const { insights } = await steward.synthesizeMemories();
    expect(insights).toMatchObject([{ title: 'Of 3', content: 'Dedupe.', status: 'proposed' }]);
    expect(JSON.stringify(requests)).not.toContain(secret);
  });

  test("two runners make one pair of schedules for a cluster, which do that cluster's work", async () => {
    const [{ steward, save }, outside] = await Promise.all([setUp({ cluster: 'timed' }), setUp()]);
    await saveRelated(save);
    await save('Blank', { content: '' });
    await outside.save('Blank', { content: '' });
    const connection = await Connection.connect({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
    const client = new Client({ connection });

    for (const name of ['memory-audit', 'memory-synthesis']) {
      const schedule = client.schedule.getHandle(`timed/${name}`);
      const { info } = await until('the schedule exists', () => schedule.describe());
      expect(Number(info.nextActionTimes[0]) - Date.now()).toBeLessThan(25 * 3600_000);
      await schedule.trigger();
      const { action } = await until(
        'it has run',
        async () => (await schedule.describe()).info.recentActions[0],
      );
      const run = client.workflow.getHandle(action.workflow.workflowId);
      await run.result();
    }
    await connection.close();

    expect(await flagsByTitle(steward)).toEqual({ Blank: ['empty'] });
    expect((await steward.listMemories({ limit: 1 }))[0].cites).toHaveLength(3);
    expect(await flagsByTitle(outside.steward)).toEqual({});
  });
});
