// `npm start` runs the example, and `npm start -- <repository> [settings]` registers your own repository.
// It runs before anything is installed, so it needs Node alone.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join, relative, resolve } from 'node:path';
import { root, run } from './run.js';

const example = join(root, 'examples', 'shop');
const bin = join(root, 'bin', 'steward.js');
const WAIT = '10m';

// npm runs scripts in the package's folder, and names the caller's in INIT_CWD.
const cwd = (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) || process.cwd();
// The stack hands its PATH to gates, which must not find the tools that npm added from this checkout.
const path = (process.env.PATH ?? '')
  .split(delimiter)
  .filter((folder) => !/node_modules[\\/]\.bin$|node-gyp-bin$/.test(folder));
const env = { ...process.env, PATH: path.join(delimiter) };

const quote = (word) => (/^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Exits if the program fails. Returns its output, unless that is shown. */
function call(program, args, { show = false } = {}) {
  const { status, stdout, error } = spawnSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['inherit', show ? 'inherit' : 'pipe', 'inherit'],
  });
  if (error) fail(`cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

const ask = (...args) => JSON.parse(call(process.execPath, [bin, '--json', ...args]));
const show = (...args) => call(process.execPath, [bin, ...args], { show: true });
const heading = (text) => console.log(`\n== ${text}`);

function shortPath(file) {
  const nearby = relative(cwd, file);
  return nearby.startsWith('..') ? file : nearby;
}

/** What to type in the caller's shell to reach this stack, whether or not `steward` is on its PATH. */
function stewardCommand() {
  const found = path.map((folder) => join(folder, 'steward')).find((file) => existsSync(file));
  const program =
    found && realpathSync(found) === realpathSync(bin) ? 'steward' : `node ${quote(shortPath(bin))}`;
  const settings = ['STEWARD_HOME', 'STEWARD_CLUSTER', 'ACS_CLUSTER_NAME'].filter((name) => env[name]);
  return [...settings.map((name) => `${name}=${quote(env[name])}`), program].join(' ');
}

function suggest(steps) {
  heading('The stack is running');
  show('status');
  heading('What to type next');
  const steward = stewardCommand();
  for (const [purpose, command] of [...steps, ['Stop the stack', 'down']]) {
    console.log(`# ${purpose}\n${steward} ${command}`);
  }
  if (!steward.endsWith('steward')) console.log(`\n\`npm link\` in ${root} puts \`steward\` on your PATH.`);
}

/** It is made under another name first, so that an interrupted run leaves no half of a repository. */
function makeRepository(folder) {
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  cpSync(join(example, 'repository'), draft, { recursive: true });
  const settings = ['user.name=Steward', 'user.email=steward@localhost', 'commit.gpgSign=false'];
  const git = (...args) => call('git', ['-C', draft, ...settings.flatMap((it) => ['-c', it]), ...args]);
  git('init', '--quiet', '--initial-branch=main');
  git('add', '--all', '--force');
  git('commit', '--quiet', '--no-verify', '--message=Start the shop');
  renameSync(draft, folder);
}

/** The example runs only its own code, so it may do without a sandbox. */
function withoutSandboxIfRefused(init) {
  const { status, stderr } = spawnSync(process.execPath, [bin, ...init], { cwd, env, encoding: 'utf8' });
  if (status === 0 || !stderr.includes('--no-sandbox')) return [];
  console.log(`${stderr.replace('error', 'note')}The example goes on with --no-sandbox.`);
  return ['--no-sandbox'];
}

function runExample(home) {
  const repository = join(home, 'example');
  heading(`An example repository, in ${repository}`);
  if (!existsSync(repository)) makeRepository(repository);
  const node = quote(process.execPath);
  const init = ['init', repository, '--test', `${node} --test`, '--setup', '', '--allow-read', example];
  const { name } = ask(...init, ...withoutSandboxIfRefused(init));
  const project = ['--project', name];

  const agents = ask(...project, 'agent', 'list').map((agent) => agent.name);
  for (const worker of ['e-worker-1', 'e-worker-2']) {
    const verb = agents.includes(worker) ? ['set'] : ['register', '--role', 'worker'];
    ask(...project, 'agent', ...verb, worker, '--command', `${node} ${quote(join(example, 'worker.js'))}`);
  }

  const listTasks = () => ask(...project, 'task', 'list', '--tag', 'example').filter(({ fixes }) => !fixes);
  if (listTasks().length === 0) ask(...project, 'task', 'import', join(example, 'tasks.jsonl'));
  const tasks = listTasks();
  heading('Two script workers do three tasks. One change fails its tests, and a fix task repairs it');
  show('task', 'wait', ...tasks.map(({ id }) => id), '--timeout', WAIT);

  heading('git log');
  call('git', ['--no-pager', '-C', repository, 'log', '--oneline', 'main'], { show: true });

  const repaired = tasks.find(({ title }) => title === 'Apply a discount') ?? tasks[0];
  const flag = project.map(quote).join(' ');
  suggest([
    ['See how the failing change was repaired', `task history ${repaired.id}`],
    ['Give the workers another task', `task create --title "Say thank you" ${flag}`],
    ['See it land', `task list ${flag}`],
  ]);
  console.log('To use your own repository: npm start -- <path or URL>');
}

function registerRepository(args) {
  if (process.stdin.isTTY && process.stdout.isTTY) {
    show('init', ...args);
    const steward = stewardCommand();
    if (steward !== 'steward') console.log(`In this shell, type \`${steward}\` in place of \`steward\`.`);
    return;
  }
  heading('Your repository');
  const { name, target, test, setup } = ask('init', ...args);
  console.log(`The project ${name} lands on ${target} whatever passes \`${test}\`.`);
  if (setup) console.log(`It installs dependencies with \`${setup}\`.`);
  const flag = `--project ${quote(name)}`;
  suggest([
    ['Try the origin, the setup and the tests', `project check ${flag}`],
    ['See how to land a branch that you pushed', 'submit --help'],
    ['See how to add a worker, which then does the tasks that you create', 'agent register --help'],
    ['Watch the merge queue', `queue status ${flag}`],
  ]);
}

function refuseIfLoggedIn() {
  // It exits with 3 when no stack answers, and prints the status all the same.
  const { stdout, stderr } = spawnSync(process.execPath, [bin, '--json', 'status'], {
    env,
    encoding: 'utf8',
  });
  if (!stdout) fail(stderr.replace(/^error: /, '').trim());
  const { loggedInTo } = JSON.parse(stdout);
  if (loggedInTo)
    fail(
      `npm start uses the local stack, but you are logged in to ${loggedInTo}. Run \`${stewardCommand()} logout\`.`,
    );
}

const args = process.argv.slice(2);
if (args[0]?.startsWith('-'))
  fail('the usage is `npm start` or `npm start -- <repository> [settings of steward init]`.');
const elsewhere = ['STEWARD_ADDRESS', 'STEWARD_TOKEN'].find((name) => env[name]);
if (elsewhere) fail(`npm start runs a local stack, but ${elsewhere} is set for another. Unset it.`);
delete env.STEWARD_PROJECT;
if (env.STEWARD_HOME) env.STEWARD_HOME = resolve(cwd, env.STEWARD_HOME);

run(process.execPath, ['scripts/prepare.js', '--no-servers']);
refuseIfLoggedIn();
run(process.execPath, ['scripts/prepare.js']);
const { home } = ask('up', '--detach');
if (args.length > 0) registerRepository(args);
else runExample(home);
