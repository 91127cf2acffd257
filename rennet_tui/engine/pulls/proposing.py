"""Opens a pull request for the reviewed branch."""

from typing import NamedTuple

from rennet_tui.changes.targets.bases import REMOTE, Branches, Candidate
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import checkout_of
from rennet_tui.engine.targets.loader import recapture
from rennet_tui.engine.targets.pull import pull_events
from rennet_tui.forge.branches import pull_of_branch, push, push_target, uncommitted_paths
from rennet_tui.forge.protocol import Forge, ForgeError, NewPull, Write
from rennet_tui.forge.registry import forge_of_checkout
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import PullRequest
from rennet_tui.review.text import first_few, one_line
from rennet_tui.review.wording.pull_description import Description, describe

PATHS_NAMED = 10


class Proposal(NamedTuple):
    """A pull request that is ready to be previewed, edited and opened."""

    forge: Forge
    description: Description
    branch: str
    remote: str
    fork: str | None
    """The repository that the branch is pushed to, if that is not the project itself."""
    base: str
    draft: bool
    existing: PullRequest | None
    """The branch's open pull request, if it has one already."""
    notes: tuple[str, ...]

    @property
    def write(self) -> Write:
        new = NewPull(self.description, self.fork, self.branch, self.base, self.draft)
        return self.forge.pull_write(new)


def propose_pull(session: Session, *, base: str | None = None, draft: bool = False) -> Proposal:
    """Pushes nothing and writes nothing to the forge. The review moves on to the branch's tip."""
    review, branch = session.review, session.review.branch
    if review.target.kind != "branch" or not branch or branch != checkout_of(session).branch:
        raise RennetError(
            "A pull request is drafted from a review of the branch that is checked out. "
            "Switch to it, and run `rennet review` with no target."
        )
    repository = checkout_of(session)
    if repository.rebasing:
        raise RennetError("A rebase is in progress. Finish or abort it first.")
    if paths := uncommitted_paths(repository):
        named = one_line(first_few(paths, PATHS_NAMED))
        raise RennetError(f"Uncommitted changes: {named}.\nCommit or stash them first.")
    remote, address = push_target(repository, branch)
    if remote is None:
        raise RennetError("There is no remote to push to. Add one named origin.")
    forge = forge_of_checkout(repository)
    project = forge.project()
    base = base or _base_branch(session) or project.default_branch
    pushed_to = forge.repository_at(address) if address else project.repository
    fork = None if pushed_to.lower() == project.repository.lower() else pushed_to
    if fork is None and branch in (base, project.default_branch):
        raise RennetError(f"{one_line(branch)} is the base branch. Make a branch for the change.")
    recapture(session)
    latest = session.review.latest
    if not latest.change.files:
        raise RennetError(f"{one_line(branch)} changes nothing, so there is nothing to propose.")
    lacking = (
        "The boards are not all drafted, so the description is thin. `rennet review` drafts them."
    )
    template = project.template or _template(session, forge)
    return Proposal(
        forge=forge,
        description=describe(latest, session.review.reading.dismissed, template),
        branch=branch,
        remote=remote,
        fork=fork,
        base=base,
        draft=draft,
        existing=pull_of_branch(forge, repository, branch),
        notes=() if latest.settled else (lacking,),
    )


def open_pull(session: Session, proposal: Proposal) -> PullRequest:
    """Pushes the branch, then opens its pull request."""
    repository, write = checkout_of(session), proposal.write
    push(repository, proposal.remote, proposal.branch)
    failure: ForgeError | None = None
    try:
        proposal.forge.send(write)
    except ForgeError as error:
        failure = error  # it may have been taken all the same, or another process came first
    request = pull_of_branch(proposal.forge, repository, proposal.branch)
    if request is None:
        reason = failure or f"{proposal.forge.name} does not list the new pull request yet."
        raise ForgeError(
            f"{reason}\nThe branch is pushed. It is safe to run `rennet open-pr` again."
        )
    session.emit(*pull_events(session.review, request))
    return request


def _template(session: Session, forge: Forge) -> str:
    """The repository's description template, as it is in the base. Empty if it has none."""
    tree = session.tree()
    paths = {path.lower(): path for path in tree.paths("old")}
    found = next((paths[path] for path in forge.template_paths if path in paths), None)
    return "\n".join(tree.lines(found, "old").values()) if found else ""


def _base_branch(session: Session) -> str | None:
    """The branch that the review's `--base` named, or else the parent that it is stacked on."""
    branches, typed = Branches(checkout_of(session)), session.review.target.base
    refs = branches.called(typed or session.review.latest.change.base_name)
    if not refs:
        return None
    name = Candidate(refs[0], "").branch
    is_pushed = any(ref.startswith(REMOTE) for ref in branches.called(name))
    is_parent = is_pushed and all(default.branch != name for default in branches.defaults())
    return name if typed or is_parent else None
