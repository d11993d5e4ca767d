"""The `harte` command, run as a user runs it."""

import json
import os
import subprocess
import sys


class Harte:
    """Runs in `folder`, with its own data and with no setting from outside."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("HARTE_")}
        self.set(data_dir=folder / "data", http__port=0)
        self._workers = []

    def set(self, **settings):
        self.env |= {f"HARTE_{key.upper()}": str(value) for key, value in settings.items()}

    def __call__(self, *arguments, status=0, stdin=None):
        done = subprocess.run(
            _command(arguments),
            env=self.env,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def rows(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, **options).stdout.split("\n")[:-1]]

    def status(self):
        return self.rows("status", "--json")[0]

    def start(self, *arguments, **options):
        """A worker in the background. Its `log` is the path of its standard error."""
        log = self.folder / f"worker-{len(self._workers)}.log"
        with log.open("wb") as output:
            worker = subprocess.Popen(
                _command(arguments), env=self.env, cwd=self.folder, stderr=output, **options
            )
        worker.log = log
        self._workers.append(worker)
        return worker

    def close(self):
        for worker in self._workers:
            worker.kill()
            worker.wait()


def _command(arguments):
    return [sys.executable, "-m", "monitor", *map(str, arguments)]
