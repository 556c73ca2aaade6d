import { REPO } from '../http';
import { trackerOf } from '../trackers';
import { eventually, needed, same, type Steps } from './step';

export const issueSteps: Steps = {
  async 'An issue is listed and read with its label and comments, and can be closed'(trial) {
    const { forge, bench, made } = trial;
    const { api } = forge;
    const [tracker, label, account] = [trackerOf(forge), needed(made.label), await forge.account()];
    const { latest = new Date(0) } = await tracker.changed();
    const labels = [forge.kind === 'github' ? bench.name : label];
    const { number } = await api.call<{ number: number }>(`POST ${REPO}/issues`, {
      title: bench.name,
      body: 'A trial.',
      labels,
    });
    await tracker.report(number, 'Its state.');
    await api.call(`POST ${REPO}/issues/{number}/comments`, { number, body: 'A remark.' });

    for (const list of [
      () => tracker.labelled(bench.name),
      async () => (await tracker.changed(latest)).headings,
    ])
      await eventually(trial, 'it to be listed', async () =>
        (await list()).some((it) => it.number === number),
      );
    const issue = await eventually(trial, 'its label to show', async () =>
      (await tracker.read([number])).find(({ events }) => events.length > 0),
    );
    same(
      'who labelled it',
      issue.events.map((it) => [it.label, it.act.login]),
      [[bench.name, account]],
    );
    same(
      'its comments',
      issue.comments.map(({ body }) => body),
      ['A remark.'],
    );
    same('an issue that does not exist', await tracker.read([number + 1000]), []);
    await tracker.setOpen(number, false);
    same('whether it is open', (await tracker.read([number]))[0]?.isOpen, false);
  },

  async 'A stranger has no write access, and a user who pushed has'({ forge, made }) {
    needed(made.base);
    same("a stranger's", await forge.hasWriteAccess('ghost'), false);
    const account = await forge.account();
    if (!account.endsWith('[bot]')) same(`that of ${account}`, await forge.hasWriteAccess(account), true);
  },
};
