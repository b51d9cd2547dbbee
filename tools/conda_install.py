"""Installs packages of conda-forge into a folder, on a machine that has no micromamba.

Usage: conda_install.py FOLDER SPEC...
"""

import asyncio
import sys

import rattler


async def install(folder: str, *specs: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
