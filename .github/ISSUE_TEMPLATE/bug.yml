name: Bug
description: Steward does something wrong, or the docs do not match it
labels: [bug]
body:
  - type: markdown
    attributes:
      value: Do not report a vulnerability here. SECURITY.md says how to. Remove secrets and private code from what you paste.
  - type: textarea
    id: problem
    attributes:
      label: What happened, and what did you expect?
    validations:
      required: true
  - type: textarea
    id: steps
    attributes:
      label: How can we make it happen?
      description: The commands that you ran, if you can from an empty home.
    validations:
      required: true
  - type: input
    id: version
    attributes:
      label: Version and system
      description: What `steward --version` prints, your operating system, and whether it is the local stack, Compose or the chart.
    validations:
      required: true
  - type: textarea
    id: output
    attributes:
      label: Output
      description: What `steward doctor` prints, and for a task that is stuck, `steward task why <id>`.
      render: text
