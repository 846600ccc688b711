name: Pull request

on:
  pull_request:
    # A draft is skipped, so leaving the draft state must start a run.
    types: [opened, synchronize, reopened, ready_for_review]
    paths-ignore: ["**.md", "docs/**", "LICENSE-*"]

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  test:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    # Debian 12 has the lavapipe that the tests and the known failures are written for.
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # `make compat` takes the latest release from the history.
          fetch-depth: 0

      # The dependencies take minutes to build.
      - uses: Swatinem/rust-cache@v2
        with:
          cache-on-failure: true

      - name: Test
        run: make test

      - name: Compatibility
        run: make compat

      - name: Lint
        run: make lint

      # A shared runner is too noisy for --compare. This shows that the benchmark runs, and keeps its times.
      - name: Benchmark
        run: cargo run --release --locked -- bench --samples 1 --shard 1/16 --out bench.json

      - uses: actions/upload-artifact@v4
        with:
          name: bench
          path: bench.json
