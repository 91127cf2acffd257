import asyncio
import subprocess

import pytest

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.shell import run_shell
from rennet_tui.engine.workers.worker_lock import lock_checkout, track_worker
from rennet_tui.review.errors import IncompleteError


def test_only_the_workers_own_processes_are_named_as_orphans(repo, tmp_path):
    repository = Repository.find(repo.path)
    with lock_checkout(repository):
        pass

    async def steps():
        said = asyncio.Queue()
        with track_worker(repository, tmp_path / "pulse"):
            editor = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
            command = "echo $$; exec sleep 600"
            worker = asyncio.create_task(run_shell(command, repo.path, "", said.put_nowait))
            pid = await said.get()
            with editor, pytest.raises(IncompleteError) as refusal, lock_checkout(repository):
                pass
            worker.cancel()
            await asyncio.wait([worker])
        assert f"`kill {pid}`" in str(refusal.value)

    asyncio.run(steps())
