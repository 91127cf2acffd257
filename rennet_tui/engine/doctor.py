"""Says what works on this machine and how to mend the rest. It calls no model."""

import asyncio
import os
import shutil
import subprocess
from typing import NamedTuple

from rennet_tui.engine.sandbox.running import check_sandbox
from rennet_tui.engine.settings.config_file import check_spending, load_settings
from rennet_tui.engine.settings.folders import data_folder, settings_path
from rennet_tui.engine.settings.sources import setting_sources, team_settings_here
from rennet_tui.forge.registry import FORGES
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import TEAM_FILE
from rennet_tui.review.settings import JOBS, Settings
from rennet_tui.review.text import counted, one_line
from rennet_tui.seats.providers.agents import AGENTS, Agent
from rennet_tui.seats.providers.api import Api, key_variable
from rennet_tui.seats.providers.faults import address_of
from rennet_tui.seats.providers.local_server import (
    START_REMEDY,
    USUAL_URLS,
    LocalServer,
    find_server,
)
from rennet_tui.seats.providers.services import SERVICES, Service, offered_models
from rennet_tui.seats.request import NoCredentialsError, NoModelError
from rennet_tui.store.log import Store

PROGRAM_SECONDS = 10


class SetupCheck(NamedTuple):
    """One line of `rennet doctor`: what was checked, whether it works, and how to mend it."""

    subject: str
    ok: bool
    detail: str
    remedy: str = ""


def check_setup() -> list[SetupCheck]:
    """Checks git, each forge's client, each provider, the settings and the store."""
    settings, verdict = _settings()
    chosen = {settings.member(job)[0].provider for job in JOBS}
    services = [_service(one) for one in SERVICES if one.variable or one.provider in chosen]
    providers = [_anthropic(settings), *services, *map(_agent, AGENTS), _local(settings)]
    clients = [SetupCheck(*forge.client_status()) for forge in FORGES]
    return [
        _git(),
        *clients,
        *providers,
        _sandbox(settings),
        verdict,
        *_sources(settings),
        _store(),
    ]


def installed_models() -> list[str]:
    """The models that `--model` could name on this machine without an Anthropic key."""
    specs = [*(agent.provider for agent in AGENTS if agent.installed), *offered_models()]
    try:
        server = _local_server(_settings()[0])
    except NoModelError:
        return specs
    cloud = server.cloud_models()
    return [*specs, *(f"local:{name}" for name in server.models if name not in cloud)]


def has_anthropic_credentials(settings: Settings) -> bool:
    return _anthropic(settings).ok


def _failed(subject: str, error: RennetError, remedy: str = "") -> SetupCheck:
    """A failed check. `remedy` is for an error that brings none of its own."""
    return SetupCheck(subject, False, one_line(error.cause.rstrip(".")), error.remedy or remedy)


def _output(*command: str) -> str | None:
    """The first line that a program prints, or None if it is missing or fails."""
    try:
        done = subprocess.run(
            command, input=b"", capture_output=True, timeout=PROGRAM_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return one_line(done.stdout.decode(errors="replace").partition("\n")[0])


def _git() -> SetupCheck:
    if version := _output("git", "--version"):
        return SetupCheck("git", True, version)
    return SetupCheck("git", False, "not found", "Install git. Only --patch works without it.")


def _anthropic(settings: Settings) -> SetupCheck:
    async def address() -> str:
        api = Api(settings)
        try:
            return (await api.endpoint()).address
        finally:
            await api.close()

    try:
        where = asyncio.run(address())
    except NoCredentialsError:
        return SetupCheck("anthropic", False, "no credentials", "Set ANTHROPIC_API_KEY.")
    except NoModelError as error:
        return _failed("anthropic", error, "Set ANTHROPIC_API_KEY.")
    return SetupCheck(
        "anthropic", True, f"{key_variable() or 'a profile'}, for {where} (not tried)"
    )


def _service(service: Service) -> SetupCheck:
    try:
        service.check_extra()
    except NoModelError as error:
        return _failed(service.provider, error)
    return SetupCheck(service.provider, True, f"{service.variable or 'installed'} (not tried)")


def _agent(agent: Agent) -> SetupCheck:
    if agent.installed:
        try:
            agent.check_version()
        except NoModelError as error:
            return _failed(agent.provider, error)
        program = agent.program or "the extra's own program"
        return SetupCheck(agent.provider, True, f"{one_line(program)} (sign-in not tried)")
    return SetupCheck(agent.provider, False, "not installed", agent.install_remedy)


def _local_server(settings: Settings) -> LocalServer:
    """Finds the local model server, but tries no port unless one is set up or installed."""
    chosen = any(settings.member(job)[0].provider == "local" for job in JOBS)
    if not (settings.local_url or chosen or any(map(shutil.which, USUAL_URLS))):
        raise NoModelError("Neither llama-server nor ollama is installed.", START_REMEDY)
    return find_server(settings.local_url)


def _local(settings: Settings) -> SetupCheck:
    try:
        server = _local_server(settings)
    except NoModelError as error:
        return _failed("local", error, START_REMEDY)
    where = address_of(server.url)
    if not server.models:
        return SetupCheck("local", False, f"{where} has no model", "Run: ollama pull NAME")
    cloud = server.cloud_models()
    names = [f"{name} (cloud, not local)" if name in cloud else name for name in server.models]
    return SetupCheck("local", True, one_line(f"{where} serves {', '.join(names)}"))


def _settings() -> tuple[Settings, SetupCheck]:
    try:
        settings = load_settings()
        check_spending(settings)
    except RennetError as error:
        return Settings(), _failed("settings", error, "Mend or remove that setting.")
    path = settings_path()
    detail = f"{path}" if path.exists() else f"the defaults; there is no {path}"
    return settings, SetupCheck("settings", True, one_line(detail))


def _sandbox(settings: Settings) -> SetupCheck:
    try:
        return SetupCheck("sandbox", True, f"{check_sandbox(settings)}, for proofs")
    except RennetError as error:
        return _failed("sandbox", error)


def _sources(settings: Settings) -> list[SetupCheck]:
    """A line for each setting that is not at its default, with where its value comes from."""
    try:
        team, notes = team_settings_here()
    except RennetError as error:
        return [_failed(TEAM_FILE, error)]
    checks = [SetupCheck(TEAM_FILE, False, note) for note in notes]
    for name, value, source in setting_sources(settings, team):
        checks.append(SetupCheck(name, True, one_line(f"{value}, from {source}")))
    return checks


def _store() -> SetupCheck:
    folder = data_folder()
    try:
        store = Store(folder)
        store.check()
        reviews = counted(len(store.summaries()), "review")
    except RennetError as error:
        return _failed("store", error)
    if not os.access(folder, os.W_OK):
        remedy = "Set RENNET_HOME to a folder that you can write to."
        return SetupCheck("store", False, one_line(f"{folder} is read-only"), remedy)
    return SetupCheck("store", True, one_line(f"{reviews} in {folder}"))
