"""The Python blocks of each page run, in order, as one program. A `text` block that follows one
directly is what it prints. Blocks that are marked `file=NAME` are saved first."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROGRAM = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
FILE = re.compile(r"^```\w+ [^\n]*?file=(\S+)[^\n]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [it for it in PAGES if PROGRAM.search(it.read_text("utf-8"))], ids=lambda it: it.name
)
def test_the_examples_run(page, script, tmp_path):
    text = page.read_text("utf-8")
    program, printed = map("".join, zip(*PROGRAM.findall(text)))
    for front_end in re.findall(r"wavelift\.(triton|tinygrad|iree)\b", program):
        pytest.importorskip(front_end)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, contents in FILE.findall(text):
        (tmp_path / name).write_text(contents, "utf-8")
    assert script(program) == printed
