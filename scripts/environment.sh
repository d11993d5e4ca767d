# Sourced by the other scripts: makes .venv at the top of the checkout, and activates it.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [ ! -x .venv/bin/uv ]; then
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed")'
  python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --constraint constraints.txt uv >&2
fi
export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"

install_project() {
  uv pip install --constraint constraints.txt --editable . "$@" >&2
}
