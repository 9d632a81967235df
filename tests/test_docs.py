"""The manual says what the code does."""

import re
from pathlib import Path

from rushlight.api.http.errors import STATUS_OF
from rushlight.configuration import setting_names
from tools import settings_page

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def test_the_settings_page_is_current():
    assert PAGES[settings_page.PAGE] == settings_page.render(), "Run `python -m tools.settings_page`."


def test_the_errors_page_lists_every_code_with_its_status():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \|", PAGES[ROOT / "docs" / "errors.md"], re.MULTILINE)
    assert {code: int(status) for code, status in rows} == STATUS_OF


def test_every_variable_that_a_page_names_is_a_setting():
    known = {"RUSHLIGHT_" + name.upper().replace(".", "__") for name in setting_names()}
    for path, text in PAGES.items():
        for variable in re.findall(r"RUSHLIGHT_[A-Z_]+", text):
            assert any(f"{variable}__".startswith(f"{name}__") for name in known), (path.name, variable)


def test_links_resolve_and_the_readme_reaches_every_page():
    def anchors(text):
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), (path.name, target)
            assert not anchor or anchor in anchors(PAGES[linked]), (path.name, anchor)
        assert path.name == "README.md" or f"(docs/{path.name})" in PAGES[ROOT / "README.md"], path.name
