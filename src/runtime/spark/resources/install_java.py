"""Installs a JDK from a conda channel into a folder. Rattler checks each package against its SHA-256."""

import asyncio
import os
import sys
import tempfile

import rattler

JDK = "openjdk ==21.0.10"
# Its other dependencies draw windows and play sound.
NEEDED = ("openjdk", "libzlib", "libgcc", "libstdcxx", "libcxx")


async def install(channel: str, folder: str) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        gateway = rattler.Gateway(cache_dir=cache)
        machine = rattler.VirtualPackage.detect()
        solved = await rattler.solve([channel], [JDK], gateway=gateway, virtual_packages=machine)
        needed = [record for record in solved if record.name.normalized in NEEDED]
        await rattler.install(needed, folder, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(os.environ["CHANNEL"], sys.argv[1]))
    except Exception as error:
        sys.exit(str(error))
