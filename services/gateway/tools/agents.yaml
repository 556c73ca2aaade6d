tools:
  - name: acs_set_presence
    description: Tell the others what you are doing. Like any call, it keeps your claims and locks alive.
    role: agent
    annotations: &writes { destructiveHint: false, openWorldHint: false }
    input:
      properties:
        purpose: { type: string, description: What you are doing now }
        application: { type: string }
        component: { type: string }
      required: [agent_id]
    handler: { type: internal, name: set_presence }

  - name: acs_list_presence
    description: See which agents are active, and what each is working on.
    role: reader
    annotations: { readOnlyHint: true, openWorldHint: false }
    handler: { type: internal, name: list_presence }

  - name: acs_send_message
    description: Send a message to another agent, to a channel, or to the people who run the project.
    role: agent
    annotations: *writes
    input:
      properties:
        channel:
          { type: string, description: '"@" and an agent_id, a channel''s name, or "inbox" for people' }
        content: { type: string }
        kind: { type: string, enum: [message, blocker, report] }
        task_id: { type: string }
      required: [agent_id, channel, content]
    handler: { type: internal, name: send_message }

  - name: acs_read_messages
    description: Read your unread messages and those of your tasks, or the latest of another channel.
    role: agent
    annotations: *writes
    input:
      properties:
        channel: { type: string, description: The default is your own }
        after_sequence:
          { type: integer, minimum: 0, maximum: 1000000000, description: Read on from this message instead }
        limit: { type: integer, minimum: 1, maximum: 200, default: 20 }
      required: [agent_id]
    handler: { type: internal, name: read_messages }
