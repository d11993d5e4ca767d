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

# With a Docker engine the servers run in containers. Without one they run as local processes.
install_servers() {
  if ! docker info >/dev/null 2>&1; then
    missing=()
    command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
      missing+=(postgresql)
    command -v redis-server >/dev/null || missing+=(redis-server)
    command -v java >/dev/null || missing+=(openjdk-17-jre-headless)
    command -v mvn >/dev/null || missing+=(maven)
    if [ ${#missing[@]} -gt 0 ]; then
      if ! command -v apt-get >/dev/null; then
        echo "Start Docker, or install: ${missing[*]}" >&2
        exit 1
      fi
      as_root=(env DEBIAN_FRONTEND=noninteractive)
      [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
      "${as_root[@]}" apt-get update -qq
      "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
    fi
  fi
}
