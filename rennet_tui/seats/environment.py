"""The environment variables that mark a process as a worker's."""

from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType

worker_variables: ContextVar[Mapping[str, str]] = ContextVar(
    "worker_variables", default=MappingProxyType({})
)
"""Whatever starts a process for a worker adds these. They are set only in the worker's own task,
so an editor or a seat that starts at the same time does not get them."""
