export { checkCondition } from './conditions';
export { readPlaybook, type Reading } from './read';
export { describeRemark, type Remark, type Step, type Variable } from './playbook';
export { judgeExit } from './exit-codes';
