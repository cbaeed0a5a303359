#!/usr/bin/env bash
# Runs every check, the quick ones first. Arguments go to pytest.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

tools/install.sh
PATH=$PWD/tools/venv/bin:$PATH

shell_scripts() {
    # A source archive has no index to ask.
    git ls-files -z --error-unmatch '*.sh' .ci/run tools/benchmark 2>/dev/null ||
        printf '%s\0' .ci/run tools/benchmark tools/*.sh egs2/*/*.sh egs2/*/*/*.sh
}

ruff check .
ruff format --check .
shell_scripts | xargs -0 shellcheck -x --source-path=SCRIPTDIR
lint-imports
mypy
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile "$@"
