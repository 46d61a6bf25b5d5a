# The real-harness suite with each harness's newest release. `.ci/run` uses the pinned ones, so it cannot see a harness change.
name: latest harnesses

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  harnesses:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends bubblewrap iproute2 socat
      # Ubuntu denies user namespaces by default. The harnesses' sandboxes and `loopback-only` need them.
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/install-harnesses --latest harnesses skills
      - run: cargo fetch --locked
      - run: scripts/loopback-only cargo test --locked --features real-harnesses --test harnesses -- --test-threads 2
