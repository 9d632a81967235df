"""The Markdown renderer and the citation marks, called in the browser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scripted import Script
from tests.support.server import serving

pytestmark = pytest.mark.system

RENDER = """async ([text, citations]) => {
    const { renderMarkdown } = await import("./web/markdown.js");
    const { markCitations } = await import("./web/citations.js");
    const { nodes, leaves } = renderMarkdown(text);
    const misplaced = leaves.filter(({ node, start }) => !text.startsWith(node.data, start)).length;
    markCitations(text, leaves, citations, () => {});
    const box = document.createElement("div");
    box.append(...nodes);
    for (const node of box.querySelectorAll("*"))
        for (const name of node.getAttributeNames())
            if (!["href", "value"].includes(name)) node.removeAttribute(name);
    return { html: box.innerHTML, text: box.textContent, misplaced };
}"""
PIECES = [
    "*",
    "**",
    "_",
    "`",
    "```",
    "~~",
    "\n",
    "\r\n",
    " ",
    "  ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "|-|",
    "\\",
]
PIECES += ["[", "]", "](http://localhost/)", "(", "<b>", "😀", "Ж", "Ж", "Ж"]


@pytest.fixture(scope="module")
def render(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("markdown"), Script()) as server, browser.new_page() as page:
        page.goto(server.url)
        yield lambda text, *citations: page.evaluate(RENDER, [text, list(citations)])


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("a\r\nb\n\nc", "<p>a<br>b</p><p>c</p>"),
        ("## a\n---", "<h4>a</h4><hr>"),
        (
            "*a* **b** and **c** ~~d~~",
            "<p><em>a</em> <strong>b</strong> and <strong>c</strong> <del>d</del></p>",
        ),
        ("***a*** **b *c***", "<p><strong><em>a</em></strong> <strong>b <em>c</em></strong></p>"),
        ("*a **b** c*", "<p><em>a <strong>b</strong> c</em></p>"),
        (r"snake_case_name 2*3*4 a * b \*c\*", "<p>snake_case_name 2*3*4 a * b *c*</p>"),
        ("`**a** <b>`", "<p><code>**a** &lt;b&gt;</code></p>"),
        ("```py\n# a\n\n  b\n```\nc", "<pre><code># a\n\n  b</code></pre><p>c</p>"),
        ("```\nstill *open*", "<pre><code>still *open*</code></pre>"),
        ("> a\n> - b", "<blockquote><p>a</p><ul><li><p>b</p></li></ul></blockquote>"),
        (
            "3. a\n  - b\n\n4. c",
            '<ol><li value="3"><p>a</p><ul><li><p>b</p></li></ul></li><li value="4"><p>c</p></li></ol>',
        ),
        (
            "| a | b |\n|---|--:|\n| \\| | |",
            "<div><table><thead><tr><th>a</th><th>b</th></tr></thead>"
            "<tbody><tr><td>|</td><td></td></tr></tbody></table></div>",
        ),
        ("[a](http://localhost/b_(c))", '<p><a href="http://localhost/b_(c)">a</a></p>'),
        ("At http://localhost/a_b_.", '<p>At <a href="http://localhost/a_b_">http://localhost/a_b_</a>.</p>'),
        ("[a](javascript:b) [c](data:d) [e](/v1)", "<p>[a](javascript:b) [c](data:d) [e](/v1)</p>"),
    ],
)
def test_markdown(render, text, html):
    assert render(text)["html"] == html


@pytest.mark.parametrize(
    ("text", "cited", "html"),
    [
        ("😀😀 No. Yes 😀. No.", ["Yes 😀."], "😀😀 No. <mark>Yes 😀.</mark><button>1</button> No."),
        ("**A** b.", ["**A** b."], "<strong><mark>A</mark></strong><mark> b.</mark><button>1</button>"),
        ("No. Yes. [1] No.", ["[1]"], "No. <mark>Yes.</mark><button>1</button> No."),
        ("A [1][2].", ["[1]", "[2]"], "<mark>A</mark><button>1</button><button>2</button>."),
        ("A [1, 2].", ["[1, 2]", "[1, 2]"], "<mark>A</mark><button>1</button><button>2</button>."),
        (
            "A [1]. B [2]",
            ["[1]", "[2]"],
            "<mark>A</mark><button>1</button>. <mark>B</mark><button>2</button>",
        ),
        ("[1] A [9]", ["[1]"], "<button>1</button> A [9]"),
        ("A `b`", ["A `b`"], "<mark>A </mark><code><mark>b</mark></code><button>1</button>"),
    ],
)
def test_citation_marks(render, text, cited, html):
    citations = [
        {
            "start_index": text.index(span),
            "end_index": text.index(span) + len(span),
            "source": number,
            "method": "marker" if span.startswith("[") else "attributed",
        }
        for number, span in enumerate(cited, 1)
    ]
    assert render(text, *citations)["html"] == f"<p>{html}</p>"


@settings(max_examples=200)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=5, max_size=40), data=st.data())
def test_no_word_is_lost_and_every_leaf_knows_its_place(render, pieces, data):
    text = "".join(pieces)
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    rendered = render(text, {"start_index": start, "end_index": end, "source": 1, "method": "attributed"})
    assert rendered["misplaced"] == 0
    assert "<b>" not in rendered["html"]
    if "```" not in text and "~~~" not in text:  # A fence's language is not shown.
        assert rendered["text"].count("Ж") == text.count("Ж")


@pytest.mark.parametrize("unit", ["> ", "- ", "*a ", "**a ", "[", "`a``", "_a ", "a\n"])
def test_a_model_that_repeats_itself_cannot_overflow_the_stack(render, unit):
    assert render(unit * 20_000 + "end")["text"].endswith("end")
