# Tests on three systems, builds a release and installs it on each. It publishes nothing.
name: CI

on:
  push:
    branches: [main]
    tags: [v*]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Check and build
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the version comes from the tags
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26" # go.mod's 1.26.0 would leave out the fixes since
          check-latest: true
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Allow the user namespaces that tests use for a full disk and for no network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: |
            dist/*.tar.gz
            dist/*.tgz
            dist/*.zip
            dist/*.mcpb
            dist/checksums.txt
            dist/metadata.json
          compression-level: 0
          if-no-files-found: error
          retention-days: ${{ github.ref_type == 'tag' && 90 || 3 }}

  test:
    name: Test
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: go vet -tags dev,shipping ./...
      - run: go test -count=1 -timeout 30m ./...
        env:
          # The defaults are not real paths: macOS has a link in its own, and Windows a short name.
          TMP: ${{ runner.temp }}
          TMPDIR: ${{ runner.temp }}

  install:
    name: Install the release
    needs: linux
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist
      - run: go test -tags shipping -count=1 -timeout 25m ./host/e2e -run '^TestShipped'
        env:
          TMP: ${{ runner.temp }}
