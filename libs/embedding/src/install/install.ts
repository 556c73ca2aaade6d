import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Installation, Progress } from '../contract';
import { defaultModel, platform, platforms, runtimeName, runtimePackages } from './catalog';
import { checksumOf } from './files';
import { downloadFiles, missingFiles } from './hub';
import { hasRuntime, installRuntime } from './runtime';

type OnProgress = (progress: Progress) => void;

const defaultName = basename(defaultModel.repository);

/** The default model and the runtime, in the cache. */
export function installInCache(cache: string, onProgress: OnProgress): Promise<Installation> {
  const modelFolder = join(cache, `${defaultName}-${defaultModel.revision.slice(0, 8)}`);
  return installDefault(modelFolder, join(cache, runtimeName), onProgress);
}

/** The same in one folder, which `readFolder` can then use with no network. */
export async function installInFolder(folder: string, onProgress: OnProgress): Promise<Installation> {
  const other = (await missingFiles(defaultModel, folder)).find(({ path }) => existsSync(join(folder, path)));
  if (other)
    throw new Error(`${join(folder, other.path)} is not ${defaultName}'s. Remove it, or use another folder`);
  return installDefault(folder, join(folder, runtimeName), onProgress);
}

/** A model of the user's choice, which is never written to. The runtime is the folder's or else the cache's. */
export async function readFolder(
  folder: string,
  cache: string,
  onProgress: OnProgress,
): Promise<Installation> {
  const sums = await Promise.all(defaultModel.files.map(({ path }) => checksumOf(join(folder, path))));
  const lacking = defaultModel.files.find((_, n) => !sums[n]);
  if (lacking) throw new Error(`${folder} has no ${lacking.path}`);
  const isDefault = defaultModel.files.every(({ sha256 }, n) => sha256 === sums[n]);
  let runtimeFolder = join(folder, runtimeName);
  if (!(await hasRuntime(runtimeFolder))) {
    runtimeFolder = join(cache, runtimeName);
    await download({ ...defaultModel, files: [] }, folder, runtimeFolder, onProgress);
  }
  const name = nameOf(isDefault ? defaultName : basename(folder), sums);
  return { name, isDefault, modelFolder: folder, runtimeFolder };
}

async function installDefault(modelFolder: string, runtimeFolder: string, onProgress: OnProgress) {
  await download(defaultModel, modelFolder, runtimeFolder, onProgress);
  const sums = defaultModel.files.map(({ sha256 }) => sha256);
  return { name: nameOf(defaultName, sums), isDefault: true, modelFolder, runtimeFolder };
}

/** Stored vectors carry this, so other files mean that they are made again. */
function nameOf(model: string, sums: (string | undefined)[]): string {
  return `${model}@${createHash('sha256').update(sums.join()).digest('hex').slice(0, 8)}`;
}

async function download(
  model: typeof defaultModel,
  modelFolder: string,
  runtimeFolder: string,
  onProgress: OnProgress,
): Promise<void> {
  if (!platforms.includes(platform)) throw new Error(`ONNX Runtime has no build for ${platform}`);
  const files = await missingFiles(model, modelFolder);
  const packages = (await hasRuntime(runtimeFolder)) ? [] : runtimePackages;
  const totalBytes = [...files, ...packages].reduce((sum, { bytes }) => sum + bytes, 0);
  if (totalBytes === 0) return;
  if (/^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? ''))
    throw new Error('it is not downloaded yet, and HF_HUB_OFFLINE is set');

  let [bytes, told] = [0, 0];
  const count = (more: number) => {
    bytes += more;
    if (bytes < totalBytes && bytes - told < totalBytes / 200) return;
    told = bytes;
    onProgress({ bytes, totalBytes });
  };
  onProgress({ bytes, totalBytes });
  await downloadFiles({ ...model, files }, modelFolder, count);
  if (packages.length > 0) await installRuntime(packages, runtimeFolder, count);
}
