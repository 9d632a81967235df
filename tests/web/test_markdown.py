"""The Markdown renderer and the citation marks, called in the browser."""

import json
import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.system

RENDER = """async ([text, citations]) => {
    const { renderMarkdown } = await import("/web/markdown/render.js");
    const { markSentences } = await import("/web/markdown/marks.js");
    const { nodes, leaves } = renderMarkdown(text);
    const misplaced = leaves.filter(({ node, start }) => !text.startsWith(node.data, start)).length;
    markSentences(text, leaves, { citations, unsupported: [] }, () => {});
    const box = document.createElement("div");
    box.append(...nodes);
    const whole = box.textContent;
    for (const listing of box.querySelectorAll(".listing")) listing.replaceWith(listing.lastChild);
    const all = (selector, read) => [...box.querySelectorAll(selector)].map(read);
    const [code, numbers] = [all("pre", (pre) => pre.textContent), all("ol > li", (item) => item.value)];
    for (const node of box.querySelectorAll("*"))
        for (const name of node.getAttributeNames())
            if (!["href", "value"].includes(name)) node.removeAttribute(name);
    return { html: box.innerHTML, text: whole, misplaced, code, numbers };
}"""
RECORDED = json.loads(Path(__file__).with_name("answers.json").read_text("utf-8"))
"""As SmolLM2-135M and Granite 4.0 350M wrote them, with seed 1 and their own sampling."""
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
def render(browser, shared):
    with browser.new_page() as page:
        page.goto(f"{shared[0].url}/health")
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
        ("**Use `**kwargs`**", "<p><strong>Use <code>**kwargs</code></strong></p>"),
        ("*a `b*` c* _d e_", "<p><em>a <code>b*</code> c</em> <em>d e</em></p>"),
        ("a:\n\n    if b:\n\n        *c*\n\nd", "<p>a:</p><pre><code>if b:\n\n    *c*</code></pre><p>d</p>"),
        ("- ```\na\n    b\n```\n- c", "<ul><li><pre><code>a\n    b</code></pre></li><li><p>c</p></li></ul>"),
        ("- a\n\n    b", "<ul><li><p>a</p><p>b</p></li></ul>"),
        ("> ```\n> *a*\n> ```", "<blockquote><pre><code>*a*</code></pre></blockquote>"),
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


@pytest.mark.parametrize(
    "text",
    [
        "if __name__ == '__main__': _private and __init__.py",
        "2**3**2, a**b + c**d and (a)*(b)*(c)",
        "f(*args, **kwargs) or g(**a)(**b)",
        "*.py,*.js and src/**/*.c, /*note*/",
        r"C:\*.txt, \\host\share, \(x\) and \d+\.",
    ],
)
def test_code_that_is_not_fenced_loses_no_character(render, text):
    assert render(text)["text"] == text


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1. a\n1. b\n1. c", [1, 2, 3]),
        ("1. a\n```\nb\n```\n1. c\n- d\n1. e", [1, 2, 3]),
        ("1. a\n2. b\n\nOr:\n\n1. c\n7. d", [1, 2, 1, 7]),
    ],
)
def test_steps_are_counted(render, text, numbers):
    assert render(text)["numbers"] == numbers


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda each: f"{each['model']} {each['question'][:20]}")
def test_a_real_answer_keeps_its_code_and_its_words_at_every_length(render, recorded):
    lines = recorded["answer"].splitlines(keepends=True)
    for count in (len(lines) // 3, len(lines) // 2, len(lines)):
        text = "".join(lines[:count])
        fenced = re.findall(r"^ *```.*\n((?s:.*?))(?:\n *```|\Z)", text, re.MULTILINE)
        rendered = render(text)
        assert [code.rstrip() for code in rendered["code"]] == [textwrap.dedent(c).rstrip() for c in fenced]
        unnumbered = re.sub(r"^\d+\. ", "", text, flags=re.MULTILINE)
        assert re.sub(r"\W", "", rendered["text"]) == re.sub(r"\W", "", unnumbered)
        assert rendered["numbers"] == list(map(int, re.findall(r"^(\d+)\. ", text, re.MULTILINE)))
        for code in re.findall(r"(?<!`)`([^`\n]+)`", text):
            assert f"<code>{code}</code>" in rendered["html"]


@settings(max_examples=100)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=5, max_size=40), data=st.data())
def test_no_word_is_lost_and_every_leaf_knows_its_place(render, pieces, data):
    text = "".join(pieces)
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    rendered = render(text, {"start_index": start, "end_index": end, "source": 1, "method": "attributed"})
    assert rendered["misplaced"] == 0
    assert "<b>" not in rendered["html"]
    assert rendered["text"].count("Ж") == text.count("Ж")


@pytest.mark.parametrize("unit", ["> ", "- ", "*a ", "**a ", "[", "`a``", "_a ", "a\n"])
def test_a_model_that_repeats_itself_cannot_overflow_the_stack(render, unit):
    assert render(unit * 20_000 + "end")["text"].endswith("end")
