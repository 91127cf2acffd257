"""Chooses the rules that apply to a change, and as much of each as seats are sent."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from hashlib import blake2b

from rennet_tui.changes.policy.passages import fitting, passages_of, ranked, size_of, words_in
from rennet_tui.changes.policy.rule_files import Source
from rennet_tui.changes.secrets import credentials
from rennet_tui.review.change import FileChange
from rennet_tui.review.policy import RuleFile
from rennet_tui.review.text import counted

REVIEW_BYTES = 24_000
"""The limit on all review rules, which are sent word for word."""
GUIDANCE_BYTES = 15_000
"""The limit on all general guidance. The files share it evenly."""
SCOPED_BYTES, GENERAL_BYTES, LINKED_BYTES = 7_000, 3_000, 600
"""The limits on a file about some paths, one about the whole project, and a page linked to."""
ROLES = ("review", "general", "linked")
SEARCHED_CHARACTERS = 300_000


def select_rules(
    sources: Sequence[Source], files: Sequence[FileChange], may_send: Callable[[str], bool]
) -> tuple[RuleFile, ...]:
    """A record for each source: the lines to send with these changed files, or why none are."""
    applying: dict[str, tuple[Source, RuleFile]] = {}
    unused: dict[str, str] = {}
    for source in sorted(sources, key=lambda source: ROLES.index(source.role)):
        scope = source.scope
        held = {f.path for f in files if any(map(scope.holds, f.paths))}
        if not held and not (scope.unused and source.problem):
            unused[source.path] = scope.unused or "it applies to no changed file"
        elif source.problem or not all(map(may_send, (source.path, *source.aliases))):
            unused[source.path] = source.problem or "`exclude` names it"
        elif source.lines:
            digest = blake2b("\n".join(source.lines.values()).encode(), digest_size=10).hexdigest()
            rule = RuleFile(
                path=source.path, scope=scope.label, files=frozenset(held), digest=digest
            )
            first, known = applying.get(digest, (source, rule))
            if first.path != source.path:
                unused[source.path] = f"it has the same text as {first.path}"
            applying[digest] = first, _widened(known, rule)
    used = list(_with_lines(list(applying.values()), files))
    paths = {rule.path for rule in used}
    rest = (RuleFile(path=path, left_out=why) for path, why in unused.items() if path not in paths)
    return (*sorted(used, key=lambda rule: (rule.path.count("/"), rule.path)), *rest)


def _widened(rule: RuleFile, other: RuleFile) -> RuleFile:
    """A rule that applies wherever either of two with the same text does."""
    if not (rule.scope and other.scope):
        return rule.replace(scope="", files=frozenset())
    scopes = dict.fromkeys([*rule.scope.split(", "), *other.scope.split(", ")])
    return rule.replace(scope=", ".join(scopes), files=rule.files | other.files)


def _limit(source: Source) -> int:
    """The most bytes of general guidance that one file may send."""
    limit = SCOPED_BYTES if source.scope.label else GENERAL_BYTES
    return LINKED_BYTES if source.role == "linked" else limit


def _with_lines(
    applying: list[tuple[Source, RuleFile]], files: Sequence[FileChange]
) -> Iterator[RuleFile]:
    """Yields each rule file with the lines that fit the limits on size.

    The shortest file goes first, so that longer ones get the room that it does not need.
    """

    @cache
    def changed_words() -> set[str]:
        hunks = (hunk.text for file in files if file.is_sent for hunk in file.hunks)
        return words_in("\n".join([*(file.path for file in files), *hunks])[:SEARCHED_CHARACTERS])

    review_room, guidance_room = REVIEW_BYTES, GUIDANCE_BYTES
    applying.sort(
        key=lambda pair: (
            pair[0].role != "review",
            min(_limit(pair[0]), size_of(pair[0].lines.values())),
        )
    )
    for done, (source, rule) in enumerate(applying):
        masked = credentials.mask("\n".join(source.lines.values()), source.path).split("\n")
        lines = dict(zip(source.lines, masked, strict=True))
        passages = passages_of(lines)
        is_review = source.role == "review"
        whole = [p for p in passages if is_review or (p.is_review_rule and source.role != "linked")]
        taken = fitting(whole, lines, review_room)
        review_room -= size_of(lines[number] for number in taken)
        cut = len({number for passage in whole for number in passage.numbers} - taken)

        rest = [p for p in passages if not is_review and not taken.issuperset(p.numbers)]
        room = min(_limit(source), guidance_room // (len(applying) - done))
        if size_of(passage.text for passage in rest) > room:
            rest = ranked(rest, changed_words())
            rest = [passage for passage in rest if source.role != "linked" or passage.weight]
        chosen = fitting(rest, lines, room) - taken
        guidance_room -= size_of(lines[number] for number in chosen)

        sent = {number: lines[number] for number in sorted(taken | chosen)}
        left_out = ""
        if missing := len(lines) - len(sent):
            kind = f"review rules past {REVIEW_BYTES:,} bytes" if cut else "general guidance"
            left_out = f"{missing:,} of {counted(len(lines), 'line')}: {kind}"
        yield rule.replace(lines=sent, left_out=left_out)
