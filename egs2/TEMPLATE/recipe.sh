# shellcheck shell=bash
# Sourced by every run.sh, which lists its stages with `stage N` and then calls `run_stages`.
# They all run in one Python process, because importing ESPnet takes seconds.

recipe_dir=$(cd "$(dirname "$0")" && pwd)
root_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
listed_stages=,

# shellcheck source=egs2/TEMPLATE/db.sh
. "${root_dir}/egs2/TEMPLATE/db.sh"

stage() {
    listed_stages+="$1,"
}

# Of an option given twice, the last counts.
run_stages() {
    "${root_dir}/tools/install.sh"
    exec "${root_dir}/tools/venv/bin/espnet-ext" run "${recipe_dir}" \
        --stages "${listed_stages}" "$@"
}
