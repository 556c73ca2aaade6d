import { describeWaiting } from '@steward/api';
import { StewardError } from '@steward/sdk';
import type { Invocation } from '../invocation';

const MOST_OF_A_KIND = 20;

export async function whatNeedsAttention(cli: Invocation): Promise<string[]> {
  try {
    const projects = cli.namedProject
      ? [await (await cli.project()).getProject()]
      : await cli.cluster().listProjects();
    const found = projects.map(async ({ id, name }) => {
      const { waiting, omitted } = await cli.cluster().forProject(id).getWaiting({ limit: MOST_OF_A_KIND });
      const gaps = omitted.map(({ message, count }) =>
        count ? `${message} See \`steward digest\`.` : message,
      );
      return [...waiting.map(describeWaiting), ...gaps].map((line) =>
        projects.length > 1 ? `${name}: ${line}` : line,
      );
    });
    return (await Promise.all(found)).flat();
  } catch (error) {
    if (!(error instanceof StewardError)) throw error;
    return [`What waits for you could not be read: ${error.message}`];
  }
}
