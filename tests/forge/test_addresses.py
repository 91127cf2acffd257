import pytest

from rennet_tui.forge.addresses import Address, parse_pull, parse_remote
from rennet_tui.review.errors import RennetError

WIDGETS = Address("github.com", "octo/widgets")


def test_a_pull_request_is_read_from_a_number_or_any_of_its_pages():
    assert parse_pull("7") == parse_pull("#7") == (None, 7)
    for tail in ("", "/", "/files", "#issuecomment-1", "?w=1", ".diff"):
        assert parse_pull(f"HTTPS://www.GitHub.com/octo/widgets/pull/7{tail}") == (WIDGETS, 7)
    assert parse_pull("https://git.example.invalid/a/b.js/pull/12")[0].host == "git.example.invalid"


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
    assert parse_remote("/srv/octo/widgets.git") is parse_remote("file:///octo/widgets") is None
