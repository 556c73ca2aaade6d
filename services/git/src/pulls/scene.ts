import { present, UnavailableError } from '@steward/api';
import type { Admission, Watched } from '@steward/api/internal/task/v1/pull';
import { ForgeError, pullsOf, type Forge, type Pulls } from '@steward/forge';
import type { Peers } from '@steward/service';
import type { ProjectRecord } from '../projects/project';
import type { Context, Repository } from '../projects/repositories';
import type { Pace } from './pace';
import type { Watch } from './watch';

/** What the work on one project's pull requests needs, whether its forge answers or not. */
export interface Site {
  context: Context;
  project: ProjectRecord;
  origin: Repository;
  watch: Watch;
  tasks: Peers['pulls'];
}

export interface Scene extends Site {
  forge: Forge;
  pulls: Pulls;
  pace: Pace;
}

export async function siteOf(context: Context, project: ProjectRecord): Promise<Site> {
  const origin = await context.repositories.open(project);
  const tasks = context.runtime.peers(project.cluster).pulls;
  return { context, project, origin, watch: context.watchOf(project), tasks };
}

export async function sceneOf(site: Site): Promise<Scene> {
  const forge = await site.context.forges(site.project);
  return { ...site, forge, pulls: pullsOf(forge), pace: site.context.paceOf(forge, site.project._id) };
}

export async function refresh({ watch, pulls }: Scene): Promise<void> {
  [watch.listedAt, watch.isListed] = [Date.now(), false];
  if (await watch.open.refresh(pulls)) watch.changedAt = Date.now();
  watch.isForge = watch.isListed = true;
}

/** The forge or the origin could not be asked, or would not answer. */
export const isTrouble = (error: unknown): error is Error =>
  error instanceof ForgeError ||
  (error instanceof UnavailableError && ['forge_unusable', 'origin_unreachable'].includes(error.reason));

const POINTS_A_WRITE = 6;

export const rootOf = ({ change }: Watched): string => present(change).rootId;

export const admitted: Admission = {
  waitsFor: '',
  needsPerson: false,
  head: '',
  byPush: false,
  approved: false,
  failed: false,
};

export const waiting = (waitsFor: string, needsPerson = false): Admission => ({
  ...admitted,
  waitsFor,
  needsPerson,
});

export const waitingOn = (trouble: Error): Admission =>
  waiting(`the forge to answer (${trouble.message.replace(/\s*\n\s*/g, ' ')})`);

/** Only GitHub has these limits. What is less urgent leaves a `reserve`. */
export const mayRead = ({ forge, pace }: Scene, requests: number, reserve = 0): boolean =>
  forge.kind !== 'github' || pace.points(requests, reserve);

/** For a comment or a new pull request, with the status that may go with it. */
export function mayWrite({ forge, pace }: Scene, requests: number, reserve = 0): boolean {
  if (forge.kind !== 'github') return true;
  // Writes that are refused must not spend the points that reads need.
  const hasRoom = pace.write(0, requests + reserve) && pace.create(0, 1 + reserve);
  return hasRoom && pace.points(requests * POINTS_A_WRITE) && pace.write(requests) && pace.create();
}
