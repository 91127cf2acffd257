"""Sensitive surfaces that a path gives away. Each one needs a human."""

import re
from collections.abc import Iterator, Sequence

from rennet_tui.changes import noise
from rennet_tui.changes.source import is_code, is_prose, is_test, stem
from rennet_tui.review.anchors import cite_hunks
from rennet_tui.review.boards import Element, rule_element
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
"""Whole words of a path. `author` is not `auth`."""
PLACES = {
    "CI workflows": r"^\.(?:github|gitea|forgejo)/(?:workflows|actions)/"
    r"|^\.(?:circleci|buildkite|ci)/|(?:^|/)(?:\.gitlab-ci|\.travis|\.drone|\.woodpecker|(?:azure|bitbucket)-pipelines"
    r"|cloudbuild)\.ya?ml$|(?:^|/)jenkinsfile$",
    "Migrations": r"(?:^|/)(?:migrations?|db/migrate|alembic/versions)/",
}
_LOOKS_ONLY = re.compile(r"\.(?:s?css|less|svg|snap)$|(?:^|/)(?:docs?|examples?|locales?)/")
_GENERATOR_INPUT = re.compile(
    r"\.(?:proto|graphql|gql|thrift|fbs|idl|prisma|j2|jinja2?|tmpl|in)$"
    r"|openapi|swagger|schema|codegen|generat(?:e|or)(?!d)"
)
_VENDOR_LIST = re.compile(r"(?:^|/)(?:modules\.txt|vendor\.(?:txt|json)|requirements[^/]*\.txt)$")


def sensitive_surfaces(change: Change) -> list[Element]:
    surfaces = []
    for title, why, files in (*_by_path(change), *_unaccounted(change.files)):
        if files:
            text = f"{first_few([file.path for file in files], NAMED_FILES)}. {why}".strip()
            surfaces.append(rule_element("sensitive", title, text, cite_hunks(files)))
    return surfaces


def _by_path(change: Change) -> Iterator[tuple[str, str, list[FileChange]]]:
    paths = [
        (file, path, set(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path).lower())))
        for file in change.files
        if file.noise in (None, noise.RENAME) and file.withheld != "credentials"
        for path in filter(None, (file.path, file.old_path))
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


def _unaccounted(files: Sequence[FileChange]) -> Iterator[tuple[str, str, list[FileChange]]]:
    """Noise is not read, so a hand edit could hide in it unless something else explains it."""

    def ruled(rule: str) -> list[FileChange]:
        return [file for file in files if file.noise == rule and file.status != "deleted"]

    why = "No model read it, and a hand edit could hide there."
    sources = [file.path.lower() for file in files if file.is_sent]
    endings = tuple({ending for names in noise.MANIFESTS.values() for ending in names})
    manifests = [path for path in sources if path.endswith(endings)]

    def has_manifest(lock: str) -> bool:
        name = lock.rpartition("/")[2]
        folder, made_from = lock.removesuffix(name), noise.MANIFESTS[name]
        return any(path.startswith(folder) and path.endswith(made_from) for path in manifests)

    alone = [file for file in ruled(noise.LOCK) if not has_manifest(file.path.lower())]
    yield "Lock file changed without its manifest", why, alone

    stems = {stem(path) for path in sources if not is_prose(path) and not is_test(path)}
    if not any(_GENERATOR_INPUT.search(path) for path in sources):
        alone = [
            file
            for file in ruled(noise.GENERATED)
            if re.sub(r"_(?:pb2?|pb2_grpc|gen|generated)$", "", stem(file.path.lower()))
            not in stems
        ]
        yield "Generated code changed without its source", why, alone

    if not manifests and not any(_VENDOR_LIST.search(file.path) for file in files):
        yield "Vendored code changed without a manifest", why, ruled(noise.VENDORED)

    hidden = [file for file in ruled(noise.BINARY) if is_code(file.path) and not is_test(file.path)]
    yield "Source file with binary content", "One NUL byte hides all of its lines.", hidden
