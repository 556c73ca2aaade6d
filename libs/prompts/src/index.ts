export { MAX_FILE_BYTES, PROMPT_FOLDERS, readOverrides, type Overrides } from './overrides';
export { promptWithContext, rolePrompt, STEWARD_FOCUSES, systemPrompt, type Part } from './system';
export { MOST_BLOCKERS, taskPrompt } from './task';
export { diagnosisPrompt, prosePrompt, stepPrompt } from './run';
export { describeMessages, messagesForNewcomer } from './messages';
export { fenced } from './markdown';
export { untrusted } from './untrusted';
