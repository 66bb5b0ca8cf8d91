"""Notebooks for gokernel run to read, and what it leaves in them."""

import json

import pytest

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
