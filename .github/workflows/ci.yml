name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    name: Python ${{ matrix.python }}, ${{ matrix.versions }} versions
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
        versions: ["${{ github.event_name == 'schedule' && 'newest' || 'locked' }}"]
        include:
          - python: "3.11"
            versions: lowest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Allow the user namespaces that the grading sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: matrix.versions == 'newest'
        run: make lock RESOLVE=--upgrade
      - if: matrix.versions == 'lowest'
        run: make lock RESOLVE="--upgrade --resolution lowest-direct"
      - run: make torch-cpu
      - run: .ci/run
      - run: make test-copies
