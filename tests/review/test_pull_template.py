from rennet_tui.review.wording.pull_template import fill_template

DRAFTED = {
    "Summary": "Timers stop.",
    "Reading order": "1. a",
    "Compatibility": "- b",
    "Commits": "",
}


def test_each_section_goes_under_its_heading_and_the_others_follow_the_summary():
    template = (
        "<!--\n## Summary\n-->\n## What kind of change?\n- [ ] Fix\n\n"
        "**Description**\n\n### Breaking changes\n## Testing"
    )

    assert fill_template(template, DRAFTED).split("\n\n") == [
        "<!--\n## Summary\n-->",
        "## What kind of change?\n- [ ] Fix",
        *("**Description**", "Timers stop.", "## Reading order", "1. a"),
        *("### Breaking changes", "- b", "## Testing"),
    ]


def test_with_no_heading_for_a_summary_the_draft_comes_first():
    drafted = "Timers stop.\n\n## Reading order\n\n1. a\n\n## Compatibility\n\n- b"

    assert fill_template("", DRAFTED) == drafted
    assert fill_template("\ufeff- [ ] Signed\r\n", DRAFTED) == f"{drafted}\n\n- [ ] Signed"
