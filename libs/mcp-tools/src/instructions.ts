/** Teaches a model the work cycle. It is a section for AGENTS.md, and what the gateway tells each client. */
export const instructions = `## Working with other agents

Other agents work on this repository at the same time. Coordinate through Steward's \`acs_*\` MCP tools.
Pick an \`agent_id\` that no other running agent would pick, such as \`claude-auth-7f3\`, and pass it on every call.

1. Find a task with \`acs_list_work\`, or add one with \`acs_create_work\`. If \`similar_tasks\` shows the same work, do not do it twice.
2. Take it with \`acs_claim_work\`, and follow the \`guidance\` in the answer.
3. Call \`acs_lock_file\` before you edit a file. If another agent holds it, leave that file alone: do other work, or ask with \`acs_send_message\`.
4. Record decisions, traps and invariants with \`acs_save_memory\`. Try \`acs_search_memories\` before you investigate.
5. Run the claim's \`gate_command\`, which your work must pass. Finish with \`acs_release_work\`, which frees your locks. Give a \`branch\` that you pushed to have it tested and merged, or \`no_changes\` if the task needed none. If you cannot finish, use \`acs_handoff_work\`.
6. Tell the next agent what you learnt with \`acs_submit_task_feedback\`.

Any answer may have \`task_messages\`: what you have been told about a task that you hold. Act on them before you finish it.

A claim and its locks end at \`auto_release_at\`, by default after 10 minutes without a call. Any call renews them, so call \`acs_set_presence\` during long work.
`;
