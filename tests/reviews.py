"""Reviews made through the engine, as `rennet review` makes them."""

import asyncio

from rennet_tui.engine.resuming import resume
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.change import Target
from rennet_tui.review.settings import Settings
from tests.replies import job_of

QUEUE = {
    "queue/retry.py": "def schedule(job, timers):\n    timers.add(job)\n    return job\n",
    "queue/stop.py": "from retry import schedule\n\n\ndef stop(job):\n    job.stopped = True\n",
    "queue/names.py": "FIRST = 'a'\n",
}
QUEUE_CHANGE = {
    "queue/retry.py": QUEUE["queue/retry.py"].replace("add(job)", "add(job, at=job.reset)"),
    "queue/names.py": "FIRST = 'a'\nSECOND = 'b'\n",
}
"""Two hunks: h1 in names.py and h2 in retry.py."""
ONLY_FLAGGED = {lens: {"model": "none"} for lens in ("design", "sequence", "decisions", "noise")}
"""A council for tests of the verdict."""


def modules(count, lines=40, folders=1):
    """New source files of about 30 bytes a line, each unlike the others."""
    return {
        f"part{n % folders}/module{n:03}.py": "".join(
            f"value_{n}_{line} = compute({n}, {line})\n" for line in range(lines)
        )
        for n in range(count)
    }


def opened(target=None, fresh=False, **settings):
    return ReviewLoader(target or Target(), Settings(**settings), fresh=fresh).session()


def complete(session, work):
    """Runs one of the engine's coroutines to its end."""

    async def closing():
        try:
            return await work
        finally:
            await session.seats.close()

    return asyncio.run(closing())


def reviewed(target=None, fresh=False, **settings):
    session = opened(target, fresh, **settings)
    complete(session, resume(session))
    return session


def verdict(session):
    return verdict_of(session.review.latest, session.review.reading.dismissed).name


def board(session, lens):
    return session.review.latest.boards[lens]


def titles(session, lens):
    return [element.title for element in board(session, lens).elements]


def jobs(server, since=0):
    return [job_of(request) for request in server.requests[since:]]


def request_for(server, job):
    """The job's latest request."""
    return next(request for request in reversed(server.requests) if job_of(request) == job)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)
