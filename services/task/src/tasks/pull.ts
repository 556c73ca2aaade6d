// What a task stores of a pull request of its own.
import type { Pull } from '@steward/api/internal/git/v1/mirror';
import type { Admission } from '@steward/api/internal/task/v1/pull';

export const pullEndings = ['merged', 'closed', 'retargeted', 'unlabelled'] as const;

export interface PullRecord extends Pull {
  /** Set until its change has ended and the forge shows that. */
  watched?: true;
  /** What took it out of the queue, if that was done on the forge. */
  ending?: (typeof pullEndings)[number];
  /** The description that a fix task would get, for a failure that has only been reported. */
  unfixed?: string;
  /** The output or the review that goes with the last failure. */
  excerpt?: string;
}

/** The forge's verdict on `commit`. */
export interface AdmissionRecord extends Admission {
  commit: string;
}
