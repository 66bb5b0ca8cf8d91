"""scripts/skips.py, around the real go test and pytest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"


def run_python(folder, *arguments, **variables):
    command, env = [sys.executable, *arguments], os.environ | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture
def go_cache(monkeypatch):
    """The usual one, which the tests' own XDG_CACHE_HOME would hide."""
    monkeypatch.delenv("XDG_CACHE_HOME")


@pytest.mark.parametrize(
    ("body", "status", "shown"),
    [
        ('t.Skip("there is no GPU")', 0, "ok"),
        ('t.Skip("there is no ../shared")', 0, "ok"),
        ('t.Run("part", func(t *testing.T) { t.Skip("no Slurm") })', 1, "TestIt/part may skip"),
        ('t.Error("wrong sum")', 1, "wrong sum"),
        ('go panic("crashed"); select {}', 1, "panic: crashed"),
        ("missing()", 1, "undefined: missing"),
    ],
)
def test_a_go_test(tmp_path, go_cache, body, status, shown):
    (tmp_path / "go.mod").write_text("module example\ngo 1.26\n")
    source = f'package example\nimport "testing"\nfunc TestIt(t *testing.T) {{ {body} }}\n'
    (tmp_path / "example_test.go").write_text(source)
    result = run_python(tmp_path, SCRIPTS / "skips.py", "go", "test", "-json", "-vet=off")
    assert (result.returncode, shown in result.stdout) == (status, True), result


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ('def test_it(): pytest.skip("there is no GPU")', 0),
        ('def test_it(): pytest.skip("no Slurm")', 1),
        ('@pytest.mark.skipif(True, reason="no browser")\ndef test_it(): pass', 1),
        ('pytest.importorskip("a_missing_package")', 1),
    ],
)
def test_a_python_test(tmp_path, source, status):
    (tmp_path / "test_example.py").write_text(f"import pytest\n{source}\n")
    (tmp_path / "test_other.py").write_text("def test_it(): pass\n")
    plugin = {"PYTEST_PLUGINS": "skips", "PYTHONPATH": str(SCRIPTS)}
    quick = "--disable-plugin-autoload", "-p", "xdist.plugin", "--assert=plain"
    result = run_python(tmp_path, "-m", "pytest", *quick, "--numprocesses=1", **plugin)  # as in CI
    assert (result.returncode, "may skip only" in result.stdout) == (status, status == 1), result
