export {
  providers,
  type AgentProcess,
  type AgentProgram,
  type Conversation,
  type ConversationOptions,
  type Entry,
  type Obstacle,
  type PermissionRequest,
  type ProviderName,
  type Storage,
  type TurnEnd,
  type Usage,
} from './contract';
export { checkProgram } from './check';
export { openConversation } from './conversation/open';
export { findProviders } from './program/find';
export { projectSettingsOf } from './providers/table';
export { scriptNeeds } from './sandbox/confine';
export { realPath } from './sandbox/paths';
