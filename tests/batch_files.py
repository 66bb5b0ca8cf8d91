"""Notebooks for gokernel run to read, and what it leaves in them."""

import json
import os
import subprocess

import pytest
from client import TIMEOUT

nbformat = pytest.importorskip("nbformat")

GO = {"kernelspec": {"name": "gokernel", "display_name": "Go (gokernel)", "language": "go"}}


def code(source, *tags):
    return nbformat.v4.new_code_cell(source, metadata={"tags": list(tags)} if tags else {})


def write_notebook(path, *cells):
    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=GO), path)
    return path


def read_notebook(path):
    """Read a notebook that must be valid as it stands, with nothing for nbformat to repair."""
    raw = json.loads(path.read_text())
    assert nbformat.validator.isvalid(raw), list(nbformat.validator.iter_validate(raw))
    nbformat.validate(raw)
    return nbformat.read(path, as_version=4)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


class Batch:
    """Runs in.ipynb into out.ipynb, in a folder, with no Python or Go on PATH."""

    def __init__(self, binary, folder):
        self.binary, self.folder = binary, folder
        self.input, self.output = folder / "in.ipynb", folder / "out.ipynb"
        self.started = []

    def write(self, *cells):
        write_notebook(self.input, *cells)

    def start(self, *arguments, files=("in.ipynb", "-o", "out.ipynb"), **variables):
        self.started.append(
            subprocess.Popen(
                [self.binary, "run", *files, *arguments],
                cwd=self.folder,
                env=os.environ | {"PATH": ""} | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return self.started[-1]

    def finish(self, process, status):
        self.stdout, self.stderr = process.communicate(timeout=TIMEOUT)
        assert process.returncode == status, self.stderr

    def run(self, *arguments, status=0, **options):
        self.finish(self.start(*arguments, **options), status)

    @property
    def result(self):
        return read_notebook(self.output)
