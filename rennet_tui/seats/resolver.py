"""Creates the seat for a job: picks its model, opens its provider and counts its usage."""

import importlib
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from rennet_tui.review.model import Event
from rennet_tui.review.settings import Effort, Job, ModelSpec, ProviderName, Settings
from rennet_tui.review.state import ActivityChanged, ActivityKind
from rennet_tui.review.usage import Turn, TurnKind
from rennet_tui.seats.providers.base import (
    VERDICT_JOBS,
    CallContext,
    ModelFacts,
    Provider,
    UnknownModelError,
    prefixes,
)
from rennet_tui.seats.request import BudgetError, LimitError, NoModelError, Request, mask_prompt
from rennet_tui.seats.usage.collector import Collector
from rennet_tui.seats.usage.prices import check_budget

PROVIDERS = {
    "anthropic": ("api", "Api"),
    "bedrock": ("clouds", "Bedrock"),
    "vertex": ("clouds", "Vertex"),
    "openai": ("openai_api", "OpenAi"),
    "gemini": ("openai_api", "Gemini"),
    "openrouter": ("openai_api", "OpenRouter"),
    "local": ("local", "Local"),
    "claude-code": ("claude_code", "ClaudeCode"),
    "codex": ("codex", "Codex"),
}
WARM_MARGIN = 0.05
"""The share of the cache's lifetime that is allowed for a request to reach the provider."""
USER_STARTED_JOBS: tuple[Job, ...] = ("question", "opinion", "checks", "proof")
"""Jobs that the user starts directly. They try a provider even if it refused an earlier seat."""


def open_provider(name: ProviderName, settings: Settings) -> Provider:
    if name == "none":
        raise NoModelError("No model was asked for. Choose one with --model.")
    module, kind = PROVIDERS[name]
    loaded = importlib.import_module(f"rennet_tui.seats.providers.{module}")
    provider: Provider = getattr(loaded, kind)(settings)
    return provider


class Seats:
    """Creates a review's seats, and holds what they share: providers, budget and cache state."""

    def __init__(
        self,
        settings: Settings,
        emit: Callable[[Event], object],
        place: Callable[[], tuple[int, int]],
        earlier: Iterable[Turn] = (),
    ) -> None:
        """`earlier` holds the review's turns so far, whose usage corrects the estimates."""
        self.settings = settings
        """The caller may replace these. The money spent and the open providers then stay."""
        self._collector = Collector(emit, place, earlier)
        self.token_sizes = self._collector.token_sizes
        self._providers: dict[ProviderName, Provider] = {}
        self._refusals: dict[ProviderName | ModelSpec, LimitError | NoModelError] = {}
        self.warm_until: dict[Hashable, float] = {}
        self._busy: Counter[Job] = Counter()
        self._activity: dict[Job, str] = {}
        self.shares_budget = False
        """Runs count against one budget, instead of each starting afresh."""
        self.is_over_budget = False
        """The budget has refused a turn."""

    @property
    def spent(self) -> Decimal:
        """Dollars that count against the budget so far."""
        return self._collector.budget.spent

    @spent.setter
    def spent(self, usd: Decimal) -> None:
        self._collector.budget.spent = usd

    @contextmanager
    def one_budget(self) -> Iterator[None]:
        """Counts all the runs inside it against one budget."""
        self.spent, self.shares_budget, self.is_over_budget = Decimal(), True, False
        try:
            yield
        finally:
            self.shares_budget = False

    def seat(self, job: Job, spec: ModelSpec | None = None) -> "Seat":
        """The seat for this job, on the council's model unless `spec` names another."""
        check_budget(self.settings)
        member, effort = self.settings.member(job)
        spec = spec or member
        if spec.provider not in self._providers:
            self._providers[spec.provider] = open_provider(spec.provider, self.settings)
        return Seat(self, self._providers[spec.provider], job, spec, effort)

    def reset(self) -> None:
        """Forgets limits and rejections, so that a new run tries each provider again."""
        self._refusals.clear()

    async def close(self) -> None:
        while self._providers:
            await self._providers.popitem()[1].close()

    @contextmanager
    def call_context(self, seat: "Seat") -> Iterator[CallContext]:
        """The context for one call to a seat's provider. Remembers if the provider refuses it."""
        job, spec = seat.job, seat.spec
        budget = self._collector.budget
        self._busy[job] += 1
        budget.verdict_seats += job in VERDICT_JOBS
        try:
            yield CallContext(
                job=job,
                spec=spec,
                effort=seat.effort,
                settings=self.settings,
                collector=self._collector,
                warm_until=self.warm_until,
                check_provider=lambda: self._raise_if_refused(job, spec),
                on_activity=lambda text, kind: self._show_activity(job, text, kind),
            )
        except BudgetError:
            self.is_over_budget = True
            raise
        except (LimitError, NoModelError) as error:
            scope = spec if isinstance(error, UnknownModelError) else spec.provider
            self._refusals[scope] = error
            raise
        finally:
            self._busy[job] -= 1
            budget.verdict_seats -= job in VERDICT_JOBS
            budget.wake()
            if not self._busy[job]:
                self._show_activity(job, "", "status")

    def _raise_if_refused(self, job: Job, spec: ModelSpec) -> None:
        error = self._refusals.get(spec.provider) or self._refusals.get(spec)
        over = isinstance(error, LimitError) and error.until <= time.time()
        if error and not over and job not in USER_STARTED_JOBS:
            raise error

    def _show_activity(self, job: Job, text: str, kind: ActivityKind) -> None:
        if self._activity.get(job, "") != text:
            self._activity[job] = text
            self._collector.emit(ActivityChanged(job=job, text=text, kind=kind))


class Seat:
    """A job with its model and effort, ready to run requests. `Seats.seat` creates it."""

    def __init__(
        self, seats: Seats, provider: Provider, job: Job, spec: ModelSpec, effort: Effort | None
    ) -> None:
        self._seats = seats
        self._provider = provider
        self.job = job
        self.spec = spec
        self.effort = effort

    @property
    def cache_key(self) -> Hashable:
        """A value that is equal for two seats if they can share a cached prefix."""
        return self.spec, self.effort

    def is_warm(self, request: Request) -> bool:
        """Whether the request's whole shared prefix will still be cached when it arrives."""
        margin = self._seats.settings.cache_seconds * WARM_MARGIN
        prefix = prefixes(self.spec, self.effort, request)[-1]
        return self._seats.warm_until.get(prefix, 0) > time.monotonic() + margin

    async def window(self) -> int:
        """The model's context window, in tokens."""
        return self._seats.settings.window or (await self.describe()).window

    async def describe(self) -> ModelFacts:
        return await self._provider.describe(self.spec.name)

    async def run(
        self,
        request: Request,
        *,
        kind: TurnKind = "draft",
        on_begin: Callable[[], None] | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """Sends a request, and returns the model's final text without validating it.

        `on_begin` is called when a response begins. `on_text` gets the current turn's text so far.
        """
        with self._seats.call_context(self) as call_context:
            call_context.kind, call_context.on_begin, call_context.on_text = kind, on_begin, on_text
            return await self._provider.run(request, call_context)

    async def work(self, order: str, folder: Path, on_activity: Callable[[str], None]) -> str:
        """Has a coding agent carry out a work order in `folder`, and returns its final message.

        `on_activity` is told of each tool call and retry.
        """
        with self._seats.call_context(self) as call_context:
            show = call_context.on_activity

            def relay(text: str, kind: ActivityKind) -> None:
                show(text, kind)
                if kind != "status":
                    on_activity(text)

            call_context.on_activity = relay
            return await self._provider.work(mask_prompt(order), folder, call_context)
