# shellcheck shell=bash
# Installs the tools that the checks need and the machine lacks, under target/ci-tools.

tools=$PWD/target/ci-tools
mkdir -p "$tools"
export PATH=$tools/python/bin:$tools/node_modules/.bin:$PATH:$tools/conda/bin
export NODE_PATH=$tools/node_modules PYTHONDONTWRITEBYTECODE=1

# from_conda COMMAND PACKAGE
from_conda() {
  command -v "$1" >/dev/null && return
  command -v micromamba >/dev/null || {
    echo "install $1, or micromamba so that this script can" >&2
    return 1
  }
  local verb=create
  [ -d "$tools/conda/conda-meta" ] && verb=install
  micromamba "$verb" --quiet --yes --prefix "$tools/conda" --channel conda-forge "$2"
}

# from_pypi REQUIREMENT...
from_pypi() {
  [ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# from_npm PACKAGE...
from_npm() {
  from_conda npm nodejs
  npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
}
