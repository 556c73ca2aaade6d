# Lets runners make sandboxes: docker compose -f docker-compose.yml -f deploy/compose.sandbox.yml up -d
# Bubblewrap makes namespaces and mounts, which Docker's default profiles forbid, and the kernel gives it a new
# /proc only if no part of the container's is masked. Runners still have no capabilities and are not root.
services:
  runner:
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
