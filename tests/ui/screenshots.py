"""Draws docs/images/ from the running app: `python -m tests.ui.screenshots`.

The repository is real and is built here. The seats' replies are scripted, in scene.py.
"""

import asyncio
import os
import re
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.conftest import OUTSIDE
from tests.repos import Repo
from tests.servers.messages import MessagesServer
from tests.ui import scene
from tests.ui.reviewer import reviewing

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SIZE = (132, 36)
FONTS = "Fira Code, DejaVu Sans Mono, Menlo, Consolas"


async def save(user, name):
    """With no font to fetch, and with spaces that every SVG viewer keeps."""
    await user.coloured()
    svg = re.sub(r"@font-face \{.*?\}\s*", "", user.app.export_screenshot(), flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("Fira Code", FONTS)
    (IMAGES / f"{name}.svg").write_text(re.sub(r"terminal-\d+", "terminal", svg), "utf-8")


async def draw():
    async with reviewing(size=SIZE) as user:
        await user.press("2", "space", "space")
        await save(user, "guide")
        await user.press("4", "c", "enter", "4")
        await save(user, "reading")
        await user.press("u")
        await save(user, "usage")


def main():
    for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
        del os.environ[name]
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, MessagesServer(scene.replies()) as server:
        os.environ.update(server.environment, HOME=folder, RENNET_HOME=folder)
        repo = Repo(Path(folder) / "jobs")
        repo.git("config", "user.name", "Test")
        repo.git("config", "user.email", "test@example.invalid")
        with chdir(scene.build(repo).path):
            asyncio.run(draw())


if __name__ == "__main__":
    main()
