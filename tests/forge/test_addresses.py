import pytest

from rennet_tui.forge.addresses import Address, parse_remote
from rennet_tui.forge.registry import parse_pull
from rennet_tui.review.errors import RennetError

WIDGETS = Address("github.com", "octo/widgets")


def test_a_pull_request_is_read_from_any_of_its_pages():
    def read(url):
        kind, address, number = parse_pull(url)
        return kind.name, address, number

    nested = Address("code.example.invalid:8443", "a/b.js/c")
    for tail in ("", "/", "/files", "#note_1", "?w=1", ".diff"):
        assert read(f"HTTPS://www.GitHub.com/octo/widgets/pull/7{tail}") == ("GitHub", WIDGETS, 7)
        for path in ("-/merge_requests", "merge_requests"):
            url = f"https://code.example.invalid:8443/a/b.js/c/{path}/12{tail}"
            assert read(url) == ("GitLab", nested, 12)


@pytest.mark.parametrize("spec", ["", "0", "-1", "7x", "٧", "https://github.com/o/w/issues/7"])
def test_anything_else_is_refused(spec):
    with pytest.raises(RennetError, match="is not a pull request"):
        parse_pull(spec)


def test_a_remote_is_read_in_each_of_gits_spellings():
    urls = (
        "git@github.com:octo/widgets.git",
        "ssh://git@github.com:22/octo/widgets",
        "https://user:token@GitHub.com/octo/widgets.git/",
    )
    assert set(map(parse_remote, urls)) == {WIDGETS}
    assert parse_remote("git@example.invalid:a/b/c.git") == ("example.invalid", "a/b/c")
    assert parse_remote("/srv/octo/widgets.git") is parse_remote("file:///octo/widgets") is None
