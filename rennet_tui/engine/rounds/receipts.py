"""Records what a worker did: the checkpoint before it, its edits, and all that undo needs."""

import hashlib
import json
import posixpath
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.checkpoints.comparing import edits_as_change
from rennet_tui.changes.checkpoints.ignored import (
    IgnoredEdits,
    IgnoredFiles,
    ignored_edits,
    record_ignored_files,
)
from rennet_tui.changes.checkpoints.listing import repositories
from rennet_tui.changes.checkpoints.taking import (
    Checkpoint,
    Edit,
    FileState,
    edits_since,
    rennet_folder,
    take_checkpoint,
)
from rennet_tui.changes.diff.encodings import as_utf8
from rennet_tui.changes.git.objects import read_blobs
from rennet_tui.changes.git.private_paths import add_private_paths, private_list_file
from rennet_tui.changes.git.repository import Repository, decoded, printable_path
from rennet_tui.changes.secrets import credentials
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import checkout_of
from rennet_tui.engine.workers.worker_lock import HEARTBEAT_SECONDS
from rennet_tui.review.change import Change
from rennet_tui.review.errors import IncompleteError
from rennet_tui.review.rounds import IgnoredEdit, IgnoredFate, Outcome, Receipt, Round, WorkerEnded
from rennet_tui.review.text import one_line

IGNORED_NAMED = 20
"""Past this many ignored files of one kind, a receipt names their folders instead."""

SCANNED_BYTES = 8 << 20
"""The largest file to scan for credentials. A larger one is treated as if it held some."""


class RoundResult(NamedTuple):
    """What a round's worker changed in the checkout, as stored for the report and for undo."""

    edits: list[Edit]
    change: Change
    """The same edits as a diff, with credentials masked."""
    unwatched: list[str]
    """Paths that were written after Rennet had died, by the worker or by anyone else."""
    moved: Mapping[str, str] = {}
    """The new path of each ignored file that was moved, by its old one."""


def copies_folder(session: Session, number: int) -> Path:
    """The folder, in the git directory, that holds a round's copies of uncommitted files.

    Once the worker has ended, only the copies with a credential stay: the store may not hold those.
    """
    return rennet_folder(checkout_of(session)) / f"{session.review.id}-{number}"


def heartbeat_file(session: Session, number: int) -> Path:
    """A file that is touched while a worker runs. After a crash it says when Rennet died."""
    return copies_folder(session, number) / "pulse"


def keep_checkpoint(session: Session, number: int) -> str:
    """Records the state of the checkout before round `number`, and returns its key in the store."""
    repository, copies = checkout_of(session), copies_folder(session, number)
    spare = session.store.folder
    try:
        private_list_file(repository, copies.name).unlink(
            missing_ok=True
        )  # of a round that never started
        checkpoint = take_checkpoint(repository, copies, spare=[spare])
        ignored = record_ignored_files(repository, checkpoint.ignored, spare)
        ignored.save(copies / "ignored")
        add_private_paths(private_list_file(repository, copies.name), ignored.places)
    except OSError as error:
        raise IncompleteError(
            f"Cannot take a checkpoint, so no worker started: {error}. Free some disk space."
        ) from error
    return _store_blob(session, checkpoint.packed())


def checkpoint_of(session: Session, one: Round) -> Checkpoint:
    return Checkpoint.unpacked(_stored_blob(session, one.checkpoint))


def round_result(session: Session, one: Round) -> RoundResult:
    edits, change, *rest = json.loads(_stored_blob(session, one.result))
    return RoundResult(
        [Edit(path, *(side and FileState(*side) for side in sides)) for path, *sides in edits],
        Change.model_validate(change),
        *rest,
    )


def record_receipt(session: Session, outcome: Outcome | None = None, detail: str = "") -> Receipt:
    """Compares the checkout with the open round's checkpoint, and stores the worker's receipt.

    With no `outcome`, it is worked out: `committed`, `changed` or `unchanged`.
    """
    one, repository = session.review.rounds[-1], checkout_of(session)
    before, copies = checkpoint_of(session, one), copies_folder(session, one.number)
    ended, unwatched = time.time(), []
    edits = edits_since(repository, before, copies)
    if outcome == "interrupted":
        heartbeat = heartbeat_file(session, one.number)
        ended = heartbeat.stat().st_mtime if heartbeat.exists() else one.at
        unwatched = list(_written_after(repository, edits, ended + 2 * HEARTBEAT_SECONDS))
    ignored = record_ignored_edits(session, one, edits)
    old = earlier_contents(session, one, edits)
    change = edits_as_change(repository, edits, old)
    private = _keep_earlier_contents(session, edits, old, copies)
    head = repository.commit_id("HEAD")
    moved = _head_movement(repository, before, head)
    has_edited = edits or ignored.moved or ignored.deleted or ignored.changed
    receipt = Receipt(
        outcome=outcome or ("committed" if moved else "changed" if has_edited else "unchanged"),
        paths=tuple(edit.name for edit in edits),
        seconds=round(max(ended - one.at, 0), 1),
        detail=credentials.mask("; ".join(filter(None, [detail.removesuffix("."), moved]))),
        head=head,
        ignored=tuple(_ignored_rows(ignored)),
    )
    packed = json.dumps([edits, change.model_dump(mode="json"), unwatched, ignored.moved]).encode()
    session.emit(
        WorkerEnded(round=one.number, receipt=receipt, result=_store_blob(session, packed))
    )
    _discard_copies(copies, keep=private)
    return receipt


def record_ignored_edits(session: Session, one: Round, edits: Sequence[Edit]) -> IgnoredEdits:
    """Finds what the worker did to files that git ignored before the round.

    Any that git now sees go on the list of private paths, so that they are never sent or stored.
    """
    repository, copies = checkout_of(session), copies_folder(session, one.number)
    before = checkpoint_of(session, one)
    if (copies / "ignored").exists():
        then = IgnoredFiles.load(copies / "ignored")
    else:  # release 0.1.0 began the round
        then = record_ignored_files(repository, before.ignored, session.store.folder)
    found = ignored_edits(repository, before, then, edits)
    exposed = add_private_paths(private_list_file(repository), found.exposed)
    private_list_file(repository, copies.name).unlink(missing_ok=True)
    return found._replace(exposed=exposed)


def earlier_contents(session: Session, one: Round, edits: Sequence[Edit]) -> dict[str, bytes]:
    """Each edited file's content before the round, by git blob id, where a copy exists."""
    wanted = {edit.before.blob for edit in edits if edit.before and edit.before.is_known}
    copies, found = copies_folder(session, one.number), {}
    for blob in wanted:
        if (copies / blob).exists():
            found[blob] = (copies / blob).read_bytes()
        elif (content := session.store.blob(_raw_key(blob))) is not None:
            found[blob] = content
    for each in repositories(checkout_of(session), checkpoint_of(session, one).submodules).values():
        found |= {blob: content for blob, _, content in read_blobs(each, wanted - found.keys())}
    return found


def _discard_copies(copies: Path, keep: Sequence[str]) -> None:
    with suppress(OSError):
        for copy in copies.iterdir():
            if copy.name not in keep:
                copy.unlink()
        copies.rmdir()


def _keep_earlier_contents(
    session: Session, edits: Sequence[Edit], old: dict[str, bytes], copies: Path
) -> list[str]:
    """Saves the edited files' earlier contents, for undo.

    Contents with a credential go in `copies` rather than in the store. Returns their blob ids.
    """
    names = [(edit.before.blob, edit.name) for edit in edits if edit.before]
    secret = {blob for blob, name in names if blob in old and _holds_secret(name, old[blob])}
    for blob in secret:
        if not (copies / blob).exists():
            copies.mkdir(mode=0o700, parents=True, exist_ok=True)
            (copies / blob).write_bytes(old[blob])
    plain = ((_raw_key(blob), content) for blob, content in old.items() if blob not in secret)
    session.store.add_blobs(session.review.id, plain)
    return list(secret)


def _holds_secret(path: str, content: bytes) -> bool:
    if len(content) > SCANNED_BYTES or credentials.holds_credentials(path):
        return True
    text = decoded(as_utf8(content, None).content)
    return credentials.mask(text, path) != text


def _ignored_rows(found: IgnoredEdits) -> Iterator[IgnoredEdit]:
    kinds: dict[IgnoredFate, list[str]] = {
        "deleted": found.deleted,
        "moved": sorted(found.moved),
        "changed": found.changed,
        "exposed": sorted(set(found.exposed) - set(found.moved.values())),
    }
    for what, paths in kinds.items():
        for group in _by_folder(paths):
            to = [found.moved[path] for path in group if what == "moved"]
            yield IgnoredEdit(
                what=what,
                path=printable_path(posixpath.commonpath(group)),
                to=printable_path(posixpath.commonpath(to)) if to else None,
                files=len(group),
            )


def _by_folder(paths: Sequence[str]) -> list[list[str]]:
    """Groups paths by the deepest folders that make at most `IGNORED_NAMED` groups, if any do."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for depth in range(max((path.count("/") + 1 for path in paths), default=0), 0, -1):
        groups = {}
        for path in paths:
            groups.setdefault(tuple(path.split("/")[:depth]), []).append(path)
        if len(groups) <= IGNORED_NAMED:
            break
    return list(groups.values())


def _head_movement(repository: Repository, before: Checkpoint, head: str | None) -> str:
    """Says how the worker moved HEAD or switched branch. Empty if it did neither."""
    if (branch := repository.branch) != before.branch:
        return f"it switched to {one_line(branch) or 'a detached HEAD'}"
    if head != before.head:
        return f"HEAD moved from {(before.head or 'nothing')[:7]} to {(head or 'nothing')[:7]}"
    return ""


def _written_after(repository: Repository, edits: Sequence[Edit], time: float) -> Iterator[str]:
    for edit in edits:
        if edit.after and (repository.root / edit.path).lstat().st_ctime > time:
            yield edit.path


def _raw_key(blob: str) -> str:
    """The store's key for a file's exact bytes. Under the bare blob id it keeps the masked text."""
    return f"raw:{blob}"


def _store_blob(session: Session, content: bytes) -> str:
    key = f"round:{hashlib.sha256(content).hexdigest()[:24]}"
    session.store.add_blobs(session.review.id, [(key, content)])
    return key


def _stored_blob(session: Session, key: str) -> bytes:
    if (content := session.store.blob(key)) is None:
        raise IncompleteError("The store has lost this round's checkpoint. Run `rennet doctor`.")
    return content
