name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          # The executable embeds this Node, which is supported until April 2028.
          node-version: 24
      - run: npm ci
      - run: npm run binary
      - name: Check that it runs, and has the version of the tag
        run: |
          test "v$(build/stuckctl --version)" = "$GITHUB_REF_NAME"
          build/stuckctl diagnose --demo --exit-zero
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: build/*.tar.gz*
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v4
        with:
          path: build
          merge-multiple: true
      - run: npm run krew -- "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes build/*.tar.gz* build/stuck.yaml
