name: Feature
description: Something that you cannot do with Steward, or only with trouble
labels: [enhancement]
body:
  - type: textarea
    id: goal
    attributes:
      label: What are you trying to do?
      description: Say also how you do it today.
    validations:
      required: true
  - type: textarea
    id: proposal
    attributes:
      label: What would help?
      description: For example, the command or setting that you looked for.
