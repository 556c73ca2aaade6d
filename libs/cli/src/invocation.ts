import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { connect, type Steward } from '@steward/sdk';
import { Output } from './output/output';
import { currentProject } from './projects/current';
import { noteOtherBuild } from './stack/outdated';

/** What the commands share during one run of the program. */
export class Invocation extends Output {
  /** The command that is running. */
  command: CommandUnknownOpts | undefined;
  /** The project that `--project` or a session names. */
  namedProject = process.env.STEWARD_PROJECT;
  #steward: Steward | undefined;

  /** For calls that need no project, because they name something by its id. */
  cluster(): Steward {
    this.#steward ??= connect();
    noteOtherBuild();
    return this.#steward;
  }

  async project(): Promise<Steward> {
    const steward = this.cluster();
    if (this.namedProject) return steward.forProject(this.namedProject);
    return steward.forProject((await currentProject(await steward.listProjects())).id);
  }

  close(): void {
    this.#steward?.close();
  }
}
