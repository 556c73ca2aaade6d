import type { Init } from '@steward/api';
import type {
  FollowPullRequestRequest,
  FollowPullRequestResponse,
  Proposal,
} from '@steward/api/internal/git/v1/forge';

export type Offer = Omit<FollowPullRequestRequest, 'projectId' | 'proposal'> & { proposal: Proposal };
export type Standing = Init<FollowPullRequestResponse>;
