"""The environment variables that mark a process as a worker's."""

from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType

ROUND_VARIABLE = "RENNET_ROUND"

worker_variables: ContextVar[Mapping[str, str]] = ContextVar(
    "worker_variables", default=MappingProxyType({})
)
"""Variables to add to every process that a worker starts. They are set only in the worker's own
asyncio task, so an editor or a seat that starts at the same time does not get them."""
