import subprocess
import sys
import zipfile
from pathlib import Path


def test_the_wheel_runs_the_demo_outside_the_checkout_without_torch(tmp_path):
    build = [sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    program = (
        "import sys; sys.modules['torch'] = None; import monitor.cli as cli;"
        "print(cli.__file__); cli.main()"
    )
    demo = subprocess.run(
        [sys.executable, "-c", program, "demo", "--data-dir", tmp_path / "data"],
        cwd=tmp_path / "site",
        capture_output=True,
        encoding="utf-8",
    )
    assert demo.returncode == 0, demo.stderr
    assert demo.stdout.startswith(str(tmp_path / "site"))
    assert "债务违约" in demo.stdout
    assert (tmp_path / "site" / "harte_core" / "py.typed").exists()
