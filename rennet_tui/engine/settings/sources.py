"""Works out where the value of each setting comes from, for `rennet doctor`."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.policy.reading import merged_part
from rennet_tui.changes.policy.team_settings import (
    TeamFile,
    parse_team_file,
    team_file_bytes,
    team_file_in_checkout,
)
from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.engine.settings.config_file import SECTIONS, setting_place
from rennet_tui.engine.settings.folders import data_folder
from rennet_tui.engine.settings.repository_record import RepositoryRecord
from rennet_tui.review.bounds import bound_line
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import TEAM_FILE, TeamSettings
from rennet_tui.review.settings import Settings
from rennet_tui.seats.providers.faults import address_of
from rennet_tui.store.log import Store

VALUE_BYTES = 200


def team_settings_here() -> TeamFile:
    """The `.rennet.toml` that a review of the current branch would use."""
    try:
        repository = Repository.find(Path.cwd())
    except RennetError:
        return TeamFile()
    head = repository.commit_id("HEAD")
    merged = merged_part(repository, head) if head else ""
    content = team_file_bytes(repository, merged)
    team, own = parse_team_file(content, merged), team_file_in_checkout(repository)
    if own and own.split() != content.split():
        note = "The checkout's copy counts once it is committed on the default branch."
        return team._replace(notes=(*team.notes, note))
    return team


def setting_sources(settings: Settings, team: TeamSettings) -> Iterator[tuple[str, str, str]]:
    """The name, value and source of each setting that was set. A list may have two sources."""
    loaded = settings.loaded
    shared = team.model_dump(mode="json", exclude_defaults=True, exclude=set(loaded.section))
    own = settings.model_dump(mode="json", exclude_unset=True)
    for name in filter((own | shared).__contains__, Settings.model_fields):
        if name in shared:
            source = TEAM_FILE
            if name == "check_command":
                record = RepositoryRecord(Store(data_folder()), Path.cwd())
                source += "" if record.is_accepted(shared[name]) else " (not yet accepted)"
                own.pop(name, None)
            yield name, _shown(shared[name]), source
        if name in own:
            section = [SECTIONS, loaded.section_name] if name in loaded.section else []
            source = setting_place([*section, name])
            source += f" (the section for {loaded.section_name})" if section else ""
            if name == "model" and os.environ.get("RENNET_MODEL"):
                source = "RENNET_MODEL"
            yield name, _shown(address_of(own[name]) if name == "local_url" else own[name]), source


def _shown(value: object) -> str:
    return bound_line(mask(json.dumps(value, ensure_ascii=False)), limit=VALUE_BYTES)
