"""The tests run against the installed package. One that lacks a front end or a driver says that it
was skipped, and fails with WAVELIFT_REQUIRE_TOOLS=1, as in CI."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return required((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return required((yield))


def required(report):
    if report.skipped and os.environ.get("WAVELIFT_REQUIRE_TOOLS") == "1":
        report.outcome, report.longrepr = "failed", f"not installed: {report.longrepr[-1]}"
    return report


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def script(tmp_path):
    """Runs a program in a process of its own, with these variables, and gives what it prints."""

    def run(text, **variables):
        path = tmp_path / "script.py"
        path.write_text(text, encoding="utf-8")
        settings = os.environ | {"TRITON_CACHE_DIR": str(tmp_path / "cache")} | variables
        done = subprocess.run(
            [sys.executable, path], env=settings, cwd=tmp_path, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run
