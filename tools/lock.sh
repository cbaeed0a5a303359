#!/usr/bin/env bash
# Updates tools/requirements.lock from pyproject.toml, keeping every pin that still fits.
# Arguments go to `uv pip compile`, for example: --upgrade-package torch
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

PATH=$PWD/tools/.install/uv/bin:$PATH
python=tools/venv/bin/python
if ! command -v uv >/dev/null || [[ ! -x $python ]]; then
    echo "lock.sh: uv or tools/venv is missing; run tools/install.sh first" >&2
    exit 1
fi
uv pip compile pyproject.toml --extra test --universal --python "$python" --python-version 3.12 \
    --quiet --no-annotate --custom-compile-command tools/lock.sh \
    --output-file tools/requirements.lock "$@"
