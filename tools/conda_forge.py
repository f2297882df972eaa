# /// script
# requires-python = ">=3.12"
# dependencies = ["py-rattler>=0.30.2"]
# ///
"""Usage: conda_forge.py PREFIX SPEC...

Install the conda-forge packages that match the specs into the directory PREFIX.
"""

import asyncio
import os
import sys

import rattler


async def install_packages(prefix: str, *specs: str) -> None:
    virtual_packages = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=virtual_packages)
    await rattler.install(packages, prefix, show_progress=False)


asyncio.run(install_packages(*sys.argv[1:]))
os._exit(0)  # rattler's threads can abort the process while Python shuts down
