# A workflow for a repository that has Querist as the submodule querist/, and its baseline in eval/baseline/.
name: Clarification gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/cache@v4
        with:
          key: querist-models-and-data
          path: |
            ~/.cache/huggingface
            ~/.cache/querist/data
      - run: make -C querist && querist/build/bin/querist data fetch pacific ambignq
      - uses: ./querist/ci/action
        env:
          CANDIDATE: exec:python3 policy.py
        with:
          experiment: querist/ci/examples/gate.toml
          baseline: eval/baseline
          flags: --margin headline=0.02 --margin ask_recall=0.05 --margin ask_fpr=0.05
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: querist-gate
          path: querist-gate
