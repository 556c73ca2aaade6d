# Every tool also takes `agent_id` and `project`, and those that write take `request_id`.
tools:
  - name: acs_get_started
    description: Call this first. Explains the work cycle, and shows the project, your tasks and the next ready ones.
    role: reader
    annotations: &reads { readOnlyHint: true, openWorldHint: false }
    handler: { type: internal, name: get_started }

  - name: acs_list_work
    description: List tasks, most urgent first. By default those that are todo or in progress.
    role: reader
    annotations: *reads
    input:
      properties:
        status:
          type: string
          enum: [ready, todo, in_progress, in_review, deferred, done]
          description: '`ready` is todo and not blocked. `done` includes cancelled tasks'
        assignee: { type: string }
        plan_id: { type: string }
        tag: { type: string }
        limit: { type: integer, minimum: 1, maximum: 200, default: 20 }
        cursor: { type: string, description: The `next_cursor` of the previous page }
    handler: { type: internal, name: list_work }

  - name: acs_get_work
    description: Read one task in full, with its handoff notes and merge status.
    role: reader
    annotations: *reads
    input:
      properties:
        task_id: { type: string }
      required: [task_id]
    handler: { type: internal, name: get_work }

  - name: acs_create_work
    description: Add a task. Returns its task_id and similar open tasks; check those before you claim yours.
    role: agent
    annotations: &writes { destructiveHint: false, openWorldHint: false }
    input:
      properties:
        title: { type: string }
        description: { type: string }
        file_paths:
          type: array
          items: { type: string }
          description: Files, folders or globs that it will change, from the repository's root
        acceptance: { type: string, description: How to tell that it is done }
        priority: { type: integer, minimum: 1, maximum: 5, description: 1 is most urgent; the default is 3 }
        after: { type: array, items: { type: string }, description: Ids of tasks that must finish first }
        key: { type: string, description: 'If an unfinished task has this key, that one is returned' }
        plan_id: { type: string }
        tags: { type: array, items: { type: string } }
      required: [agent_id, title]
    handler: { type: internal, name: create_work }

  - name: acs_claim_work
    description: >-
      Take a task so that no other agent does. Returns it with guidance to follow and the gate_command to pass.
      The claim ends at auto_release_at unless you make another call before then.
    role: agent
    annotations: *writes
    input:
      properties:
        task_id: { type: string, description: Leave out to take the next ready task }
      required: [agent_id]
    handler: { type: internal, name: claim_work }

  - name: acs_release_work
    description: Finish a task that you hold, and free its locks. To give it up unfinished, use acs_handoff_work.
    role: agent
    annotations: *writes
    input:
      properties:
        task_id: { type: string }
        branch:
          { type: string, description: 'A branch that you pushed to the origin, to be tested and merged' }
        summary: { type: string, description: What you did }
        no_changes: { type: boolean, description: The task is done and there is nothing to merge }
      required: [agent_id, task_id]
    handler: { type: internal, name: release_work }

  - name: acs_handoff_work
    description: Give up a task that you hold, unfinished, with a note for the next agent. Frees its locks.
    role: agent
    annotations: *writes
    input:
      properties:
        task_id: { type: string }
        message: { type: string, description: 'What is done, what is left and what is in the way' }
        branch: { type: string, description: A branch that you pushed to the origin with the work so far }
      required: [agent_id, task_id, message]
    handler: { type: internal, name: handoff_work }

  - name: acs_create_plan
    description: Start a plan, a group of tasks with one goal. Pass its plan_id to acs_create_work.
    role: agent
    annotations: *writes
    input:
      properties:
        title: { type: string }
        description: { type: string }
        draft: { type: boolean, description: Hold its tasks back until a person activates the plan }
      required: [title]
    handler: { type: internal, name: create_plan }
