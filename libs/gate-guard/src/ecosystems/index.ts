import type { Ecosystem } from '../model';
import { go } from './go';
import { java } from './java';
import { javascript } from './javascript';
import { others } from './others';
import { python } from './python';
import { rust } from './rust';

export const ecosystems: Ecosystem[] = [javascript, python, go, rust, java, others];

export const settings = ecosystems.flatMap((it) => it.settings);

export const runners = new Map(ecosystems.flatMap((it) => Object.entries(it.runners)));

/** Every program that a description names. */
export const tools = new Set([...runners.keys(), ...settings.flatMap((it) => it.tools ?? [])]);

export const WORKFLOWS =
  /^(\.(github|gitea|forgejo)\/(workflows|actions)\/|\.(circleci|buildkite|woodpecker|gitlab\/ci)\/|(\.gitlab-ci|\.travis|\.drone|\.woodpecker|\.?appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml$|Jenkinsfile$)/;

/** What is in these folders is data for tests, or somebody else's code. */
export const NOT_OURS =
  /(^|\/)(_*fixtures?_*|testdata|test_data|__snapshots__|node_modules|vendor|third_party)\//;
