"""Flags changes that need a person's eyes, going by a file's path or kind, such as CI workflows."""

import re
from collections.abc import Iterator, Sequence

from rennet_tui.changes.file_change import kind_of
from rennet_tui.changes.noise.bulk import may_hide_code
from rennet_tui.changes.noise.kinds import BINARY, ENVIRONMENT, GENERATED, LOCK, RENAME, VENDORED
from rennet_tui.changes.noise.provenance import unaccounted
from rennet_tui.changes.source import is_code, is_prose, is_test
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.review.anchors import cite_hunks
from rennet_tui.review.boards.elements import Element, rule_element
from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.text import first_few

NAMED_FILES = 5
WORDS = {
    "Authentication": "auth authn authentication authenticate oauth oauth2 oidc saml sso jwt login "
    "password passwords csrf mfa totp",
    "Secrets handling": "secret secrets credential credentials keyring keychain kms encryption",
    "Permissions": "permission permissions authz authorization authorize acl acls rbac iam sudoers "
    "codeowners",
    "Sandboxing": "sandbox sandboxing seccomp apparmor selinux landlock",
}
"""By subject, the words that mark a path as sensitive. Only whole words: `author` is not `auth`."""
PLACES = {
    "CI workflows": r"^\.(?:github|gitea|forgejo)/(?:workflows|actions)/"
    r"|^\.(?:circleci|buildkite|ci)/|(?:^|/)(?:\.gitlab-ci|\.travis|\.drone|\.woodpecker|(?:azure|bitbucket)-pipelines"
    r"|cloudbuild)\.ya?ml$|(?:^|/)jenkinsfile$",
    "Migrations": r"(?:^|/)(?:migrations?|db/migrate|alembic/versions)/",
}
_LOOKS_ONLY = re.compile(r"\.(?:s?css|less|svg|snap)$|(?:^|/)(?:docs?|examples?|locales?)/")
UNACCOUNTED = {
    LOCK: "Lock file changed without its manifest",
    GENERATED: "Generated code changed without its source",
    VENDORED: "Vendored code changed without an upgrade of its package",
}


def sensitive_surfaces(change: Change) -> list[Element]:
    surfaces = []
    if edited := change.policy.edited:
        text = f"{first_few(edited, NAMED_FILES)}. The rules from before this change were used."
        files = [f for f in change.files if f.path in edited or f.old_path in edited]
        title = "Review rules or settings changed"
        surfaces.append(rule_element("sensitive", title, text, cite_hunks(files)))
    for title, why, files in (*_by_path(change), *_unsent(change.files)):
        if files:
            text = f"{first_few([file.path for file in files], NAMED_FILES)}. {why}".strip()
            surfaces.append(rule_element("sensitive", title, text, cite_hunks(files)))
    return surfaces


def _by_path(change: Change) -> Iterator[tuple[str, str, list[FileChange]]]:
    unlisted = PathFilter((), change.policy.settings.sensitive).keeps
    listed = [f for f in change.files if not (unlisted(f.path) and unlisted(f.base_path))]
    yield "Sensitive path changed", "The `sensitive` setting names it.", listed
    paths = [
        (file, path, set(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path).lower())))
        for file in change.files
        if file.noise in (None, RENAME) and file.withheld != "credentials"
        for path in file.paths
        if not is_prose(path) and not _LOOKS_ONLY.search(path.lower())
        if not is_test(path) or path.startswith(".")
    ]
    for surface, words in WORDS.items():
        signs = words.split()
        files = {file.path: file for file, _, has in paths if not has.isdisjoint(signs)}
        yield f"{surface} changed", "", list(files.values())
    for surface, place in PLACES.items():
        files = {file.path: file for file, path, _ in paths if re.search(place, path.lower())}
        yield f"{surface} changed", "", list(files.values())


def _unsent(files: Sequence[FileChange]) -> Iterator[tuple[str, str, list[FileChange]]]:
    """Yields a title, a reason and the files for each risky kind of file that no model reads."""
    why = "Its lines were not sent to a model, and a hand edit could hide there."
    alone = [file for file in unaccounted(files) if file.status != "deleted"]
    for rule, title in UNACCOUNTED.items():
        yield title, why, [file for file in alone if file.noise == rule]

    why = "It looks like data or built code, and was not sent to a model. Check where it came from."
    yield "Bulk that could hold code", why, list(filter(may_hide_code, files))

    why = "Its packages were not read. Add the folder to .gitignore."
    yield "Untracked environment", why, [file for file in files if file.noise == ENVIRONMENT]

    why = "No model read it. To have it reviewed, delete its line in .git/rennet/private."
    exposed = [file for file in files if file.withheld == "ignored"]
    yield "Ignored file added to git in a round", why, exposed

    why = "No model read it. To have it reviewed, take its old path out of `exclude`."
    yield "Excluded file moved or copied", why, [f for f in files if f.withheld == "excluded"]

    programs = [file for file in files if file.can_run]
    yield "Binary that can run", "No model can read it. Check where it came from.", programs

    hidden = [
        file
        for file in files
        if kind_of(file, "new") == BINARY and file.status != "deleted"
        if is_code(file.path) and not file.can_run
    ]
    yield "Source file with binary content", "One NUL byte hides all of its lines.", hidden
