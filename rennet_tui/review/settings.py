"""The user's settings: what `config.toml` may hold."""

from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from rennet_tui.review.boards.elements import LENSES, Lens
from rennet_tui.review.model import Frozen
from rennet_tui.review.policy import TeamSettings

DEFAULT_MODEL = "claude-sonnet-5-6"

Job = Literal[
    "design", "sequence", "decisions", "flagged", "noise",
    "verifier", "proof", "question", "report", "worker", "opinion", "checks",
]  # fmt: skip
JOBS: tuple[Job, ...] = get_args(Job)
Effort = Literal["low", "medium", "high", "xhigh", "max"]
ProviderName = Literal[
    "anthropic", "openai", "gemini", "openrouter", "bedrock", "vertex",
    "claude-code", "codex", "local", "none",
]  # fmt: skip
MODEL_FORMS = (
    "NAME, anthropic:NAME, openai:NAME, gemini:NAME, openrouter:NAME, bedrock:NAME, vertex:NAME, "
    "claude-code[:NAME], codex[:NAME], local:NAME or none"
)
WorkerName = Literal["builtin", "claude-code", "codex", "session", "manual"]


class ModelSpec(NamedTuple):
    """A model as settings name it: its provider, and its name there."""

    provider: ProviderName
    name: str
    """The model's name. Empty for the provider's own default."""

    def __str__(self) -> str:
        if self.provider == "anthropic":
            return self.name
        return f"{self.provider}:{self.name}" if self.name else self.provider


def parse_model(spec: str) -> ModelSpec:
    prefix, colon, name = spec.strip().partition(":")
    provider = next((known for known in get_args(ProviderName) if known == prefix.lower()), None)
    if provider is None and prefix and not colon:
        return ModelSpec("anthropic", prefix)
    if provider is None or not (name or provider in ("anthropic", "claude-code", "codex", "none")):
        raise ValueError(f"'{spec}' names no model: use {MODEL_FORMS}")
    return ModelSpec(provider, name or (DEFAULT_MODEL if provider == "anthropic" else ""))


Model = Annotated[str, AfterValidator(lambda spec: str(parse_model(spec)))]


def _parse_boards(given: object) -> object:
    """Takes a list of names, or one text with commas, in any order and letter case."""
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple):
        return given
    wanted = {str(name).strip().lower() for name in names} - {""}
    if not wanted or not wanted.issubset(LENSES):
        raise ValueError(f"name one or more of {', '.join(LENSES)}")
    return tuple(lens for lens in LENSES if lens in wanted)


class Member(Frozen, frozen=True, extra="forbid"):
    """The model and effort that are set for one job. What is None comes from the top level."""

    model: Model | None = None
    effort: Effort | None = None


class Loaded(NamedTuple):
    """How settings were loaded, so that they can be loaded again for another repository."""

    section_name: str = ""
    """The name of the section of `config.toml` that was applied, if any."""
    section: frozenset[str] = frozenset()
    """The settings that this section sets."""
    options: tuple[tuple[str, object], ...] = ()


class Settings(TeamSettings, frozen=True, extra="forbid"):
    """The contents of `config.toml`, with the command line's options applied."""

    model: Model | None = None
    """The model for every job. None picks the default one, if there are Anthropic credentials."""
    effort: Effort | None = None
    council: dict[Job, Member] = Field(default_factory=dict)
    budget: Annotated[Decimal, Field(gt=0)] | None = None
    """The most to spend, in dollars. No turn starts that could take the total past it."""
    boards: Annotated[tuple[Lens, ...], BeforeValidator(_parse_boards)] = LENSES
    """The boards that are drafted. The others stay due, so that a later run can draft them."""
    deep: bool = False
    """Flagged takes further passes, each with one concern or one part of a large change."""
    verify: bool = True
    """Whether the verifier takes one more turn to try to refute new findings."""
    investigate: bool = True
    """Whether seats get tools that read and search the captured tree."""

    local_url: str | None = None
    """The address of the `local:` server. None tries llama.cpp's usual port, then Ollama's."""
    window: PositiveInt | None = None
    """The model's context window, in tokens. None takes it from the provider."""
    shards_at_once: PositiveInt = 2
    cache_seconds: PositiveFloat = 300
    """How long the provider keeps a cached prefix."""
    stall_seconds: PositiveFloat = 120
    """A stream that is silent for this long is given up."""
    auto_resume: bool = False

    self_review: NonNegativeInt = 0
    """How many times in a turn a connected agent is sent back to mend what blocks. 0 is off."""

    worker: WorkerName | None = None
    """Who carries out rounds. None means `worker_command` if set, else one to suit the model."""
    worker_command: str | None = None

    prove: bool = False
    """Each new finding gets a proof, in place of the verifier."""
    proof_seconds: PositiveFloat = 120
    """How long a proof's script may run on one side."""
    sandbox_command: str | None = None
    """Goes before the command that runs a proof, in place of bubblewrap."""
    sandbox_paths: tuple[str, ...] = ()
    """What else a proof may see: full paths, or globs of the checkout's ignored files."""

    theme: Literal["dark", "light"] = "dark"
    layout: Literal["unified", "split"] = "unified"
    wrap: bool = False
    keys: dict[str, str] = Field(default_factory=dict)
    """Remapped keys: for an action's name, its keys separated by commas."""

    def drafts(self, lens: Lens) -> bool:
        """Whether a model is to draft this board."""
        return lens in self.boards and self.has_model(lens)

    _loaded: Loaded = Loaded()

    @property
    def loaded(self) -> Loaded:
        return self._loaded

    def with_loaded(self, loaded: Loaded) -> Self:
        copy = self.replace()
        copy._loaded = loaded  # type: ignore[misc]  # a private attribute is not frozen
        return copy

    def with_team(self, team: TeamSettings) -> TeamSettings:
        """The paths and guidance in force in a repository whose `.rennet.toml` says `team`.

        They add to the user's own, unless the user's section for the repository sets them.
        """
        team = team.replace(**{name: getattr(self, name) for name in self.loaded.section})
        texts = dict.fromkeys(filter(None, (team.guidance.strip(), self.guidance.strip())))
        return TeamSettings.model_construct(
            exclude=tuple(dict.fromkeys(self.exclude + team.exclude)),
            noise=tuple(dict.fromkeys(self.noise + team.noise)),
            sensitive=tuple(dict.fromkeys(self.sensitive + team.sensitive)),
            guidance="\n".join(reversed(texts)),
        )

    def has_model(self, job: Job) -> bool:
        return self.member(job)[0].provider != "none"

    def member(self, job: Job) -> tuple[ModelSpec, Effort | None]:
        """The model and effort that do this job."""
        own = self.council.get(job, Member())
        spec = "none" if self.model == "none" else own.model or self.model or DEFAULT_MODEL
        return parse_model(spec), own.effort or self.effort

    def own_member(self, job: Job | None) -> Member:
        """The model and effort set for this job, or at the top level for None, with no defaults."""
        if job is None:
            return Member(model=self.model, effort=self.effort)
        return self.council.get(job, Member())
