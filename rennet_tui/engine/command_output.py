"""The last lines that a worker or a check printed, masked before anything else sees them."""

import re
from collections import deque

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.secrets.known_secrets import KnownSecrets
from rennet_tui.forge.logs import uncoloured

READ_CHARACTERS = 4_000
"""How much of each line is read: far more than is shown, so that no secret is cut in two."""
_KEY_EDGE = re.compile(r"-(?:BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY|Private-(?:Lines|MAC):")
_KEY_BODY = re.compile(r"[A-Za-z0-9+/=]{40,}|^[A-Za-z0-9+/]+=*$")


class CommandOutput:
    """Collects a command's last lines, and gives them out with credentials masked.

    Create it before the command starts, as it reads the secrets in the checkout's credentials
    files.
    """

    def __init__(self, repository: Repository | None, kept_lines: int) -> None:
        self.count = 0
        """How many lines that are not blank have been added, kept or not."""
        self._lines = deque[str](maxlen=kept_lines)
        self._known = KnownSecrets(repository)
        self._in_key = False

    def add(self, text: str) -> None:
        for raw in text.removesuffix("\n").split("\n"):
            line = uncoloured(raw).rstrip().rpartition("\r")[2][:READ_CHARACTERS]
            # A key's header may have left the kept lines by the time that they are masked.
            if edges := _KEY_EDGE.findall(line):
                self._in_key = edges[-1].startswith(("-BEGIN", "Private-Lines"))
            elif self._in_key:
                line = _KEY_BODY.sub(credentials.marker(credentials.PRIVATE_KEY), line)
            if line:
                self._lines.append(line)
                self.count += 1

    def lines_so_far(self) -> list[str]:
        text = self._known.mask("\n".join(self._lines))
        return credentials.mask(text).split("\n") if text else []

    def final_lines(self) -> list[str]:
        """The masked lines once the command has ended, which may have written new secrets."""
        self._known.find_files()
        return self.lines_so_far()
