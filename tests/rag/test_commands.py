"""Commands whose words are all in the sources, and that no source gives."""

import pytest

from rushlight_rag import Grounder, Passage
from tests.rag.asking import user

MANUAL = """To hold a package back or stop its upgrade, use the pkg-get tool.
pkg-get update
pkg-get install package
pkg-get --yes --root /srv hold package
The purge command of pkg-get drops a package. Run pkg-getclean afterwards.
Read about a package with pkgdoc NAME."""
FORMS = [
    "To hold a package back, run `{}`.",
    "To hold a package back, use this:\n{}",
    "To hold a package back, use this:\n```bash\nsudo {}\n```",
    "To hold a package back, use this:\n```\n$ pkg-get update && {}\n```",
]


def answered(answer, question="How do I stop the upgrade of nano?"):
    grounder = Grounder(lambda query, limit: [Passage(MANUAL)])
    return grounder.answer([user(question)], lambda _: answer)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("command", ["pkg-get stop", "pkg-get back"])
def test_an_invented_subcommand_is_warned_of_and_not_cited(form, command):
    given = answered(form.format(f"{command} package"))
    (span,) = given.unsupported
    assert command in given.text[span.start_index : span.end_index]
    assert all(each.end_index <= span.start_index for each in given.citations)
    assert given.text.endswith(f"Not confirmed by the sources: “{command}”")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "command",
    [
        "pkg-get install nano",
        "pkg-get hold package",
        "pkg-get purge package",
        "pkg-get clean",
        "pkgdoc nano",
        "pkgdoc package-name",
        "man pkg-get",
    ],
)
def test_a_sources_command_may_have_other_options_and_arguments(form, command):
    given = answered(form.format(command))
    assert (bool(given.citations), given.unsupported) == (True, ())


def test_a_program_that_no_source_has_is_unsupported():
    (span,) = answered("To hold a package back, run `yum versionlock nano`.").unsupported
    assert span.words == ("yum versionlock",)


@pytest.mark.parametrize(
    "rest", ["hold package upgrades back", "```python\nraise error\n```", "```\nall done\n```"]
)
def test_other_words_and_other_code_are_no_commands(rest):
    assert answered(f"To hold a package back, use the tool:\n{rest}").unsupported == ()


def test_the_users_own_command_may_be_repeated():
    answer = "Instead of `pkg-get stop`, use `pkg-get hold` to hold a package back."
    assert answered(answer, "Why does pkg-get stop fail for a package?").unsupported == ()
