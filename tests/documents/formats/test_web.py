import pytest

from rushlight_rag.read import Heading, Paragraph, Table
from tests.support.documents import epub, zipped


def test_epub_follows_its_spine_and_allows_obfuscated_fonts(read):
    book = epub("<h1>One</h1><p>First.</p>", "<p>Second.</p>", encrypted="book/font.otf")
    assert read("a.epub", book) == [Heading("One", 1), Paragraph("First."), Paragraph("Second.")]


def test_html_is_read_as_a_browser_shows_it(read):
    page = """<title>Shop</title><nav>Home</nav><script>var x</script><p hidden>No</p>
        <p>A <b>ket</b>tle &amp; 10<sup>3</sup>
        cups<br>Line<ol start=3><li><p>Fill</p><li>Boil</ol>
        <table><tr><th>Size<th>Colour<tr><td rowspan=2>S<td>red<tr><td>blue</table>
        <table><tr><th>Weight<td>1 kg<tr><th>Power<td>2 kW</table>"""
    assert read("a.html", page) == [
        Heading("Shop", 1),
        Paragraph("A kettle & 10^3 cups\nLine"),
        Paragraph("3. Fill"),
        Paragraph("4. Boil"),
        Table(("Size", "Colour"), (("S", "red"), ("S", "blue"))),
        Paragraph("Weight: 1 kg"),
        Paragraph("Power: 2 kW"),
    ]


def test_html_with_thousands_of_unclosed_tags_is_read(read):
    assert read("a.html", "<span>" * 3000 + "deep") == [Paragraph("deep")]


def test_markdown_keeps_code_and_angle_brackets_as_text(read):
    text = "---\nowner: Ada\n---\n# Use\nPass a <title> or\n**List<T>**.\n"
    text += "```\n# no heading\n  x\n```\n|a|b|\n|-|-|\n|1|2|"
    assert read("A.MD", text) == [
        Paragraph("owner: Ada"),
        Heading("Use", 1),
        Paragraph("Pass a <title> or List<T>."),
        Paragraph("# no heading\n  x"),
        Table(("a", "b"), (("1", "2"),)),
    ]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        (
            '<ol type="I" start="4"><li>a<li hidden>x<li value="9">b<ul><li>c</ul></ol>',
            ["IV. a", "IX. b", "- c"],
        ),
        ("<ol reversed><li>a<li>b</ol>", ["2. a", "1. b"]),
        ("<style>.x{list-style:lower-alpha inside}</style><ol class=x start=28><li>a</ol>", ["ab. a"]),
        ("<del>8</del><ins>9</ins> <span style='text-decoration: line-through'>7</span>", ["9"]),
        ("<style>#k{display:block} p.h{display:none}</style><p class=h>a<p class=h id=k>b", ["b"]),
        (
            "<style>@media print{p{display:none}} @media(min-width:9em){i{display:none}}</style><p>a<i>b</i>",
            ["a"],
        ),
        ("<style>body{visibility:hidden;display:none}</style>a", ["a"]),
        ("x<sup>n+1</sup> CO<sub>2</sub> 2<sup>nd</sup><sup>[4]</sup>", ["x^(n+1) CO2 2nd[4]"]),
        ("1<math><mfrac><mn>3</mn><mn>4</mn></mfrac><annotation>x</annotation></math> cups", ["1 3/4 cups"]),
        ("<font face=Symbol>p</font> <ruby>奈良<rp>(</rp><rt>なら</rt></ruby>", ["π 奈良"]),
        (
            "To:<input value=Ada><input type=password value=x><input type=checkbox checked>Paid",
            ["To: Ada ☒ Paid"],
        ),
        ("<select><option>S<option selected>M</select><textarea>a\nb</textarea>", ["M", "a", "b"]),
        ("10<sup>‑3</sup> 10<sup>±2</sup>", ["10^(‑3) 10^±2"]),
        ("<pre>4<span style='display:none'>0</span></pre><button>1</button><button>2</button>", ["4", "1 2"]),
        (
            "<table><tr><th>a<th>b<tr><td><h3>c</h3><td>1"
            "<tbody style='text-decoration:line-through'><tr><td>d<td>2</table>",
            ["a | b", "c | 1"],
        ),
        ("log<sub>2</sub>8", ["log2 8"]),
        (
            "<p>4<span style='font-size:0'>0</span><p style='font-size:0'><b style='font-size:9pt'>a</b>",
            ["4", "a"],
        ),
        ("<style>.row{display:flex}</style><div class=row><span>12</span><span>5</span></div>", ["12 5"]),
        ("<math><mn>3</mn></math><span class=katex-html aria-hidden=true>3</span>", ["3"]),
        (
            "<style>ol{list-style:none;counter-reset:n}li{counter-increment:n}"
            "li::before{content:counters(n,'.') ' '}</style>"
            "<ol><li>a<li>b<ol><li>c</ol><li>d</ol><ol><li>e</ol>",
            ["1 a", "2 b", "2.1 c", "3 d", "1 e"],
        ),
        (
            "<style>h2:before{counter-increment:n;content:'Part\\a0 ' counter(n,upper-roman)}</style>"
            "<body style='counter-reset:n 3'><h2>a</h2><div><h2>b</h2></div>",
            ["Part IV a", "Part V b"],
        ),
        ("<svg><title>icon</title><text>41</text><text>42</text></svg>", ["41", "42"]),
        (
            "<table><tr><td>a<td hidden>x<td>b<tr hidden><td>y<tr><td><td>1<sup>2</sup></table>",
            ["a | b", " | 1^2"],
        ),
    ],
)
def test_a_page_says_what_it_shows(lines, page, shown):
    assert lines("a.html", page) == shown


@pytest.mark.parametrize(
    "page",
    [
        (
            "<header>Inn</header><main><header><h1>Lunch</h1></header>{}</main><aside>Ads</aside>"
            "<footer>© Inn</footer>"
        ),
        (
            "<div id=topMenu><a href=/>Home</a> | <a href=b>Book</a></div><h1>Lunch</h1>{}"
            "<p class=cookie-banner>OK?"
        ),
        (
            "<div class=has-sidebar><h1>Lunch</h1>{}<ul class=sidebar><li>"
            "<a href=/>A long list of links</a></ul></div>"
        ),
    ],
)
def test_a_site_loses_its_menus_and_a_restaurant_keeps_its_own(lines, page):
    assert lines("a.html", page.format("<ul class=menu><li>Soup</ul>")) == ["Lunch", "- Soup"]


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ('<meta charset="iso-8859-15">', "iso-8859-15", "5 €"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">', "koi8-r", "ж"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "cp1252", "“a”"),
        ('<meta charset="windows-1252">', "utf-8-sig", "é"),
        ('<meta charset="zlib">', "utf-8", "é"),
    ],
)
def test_a_declared_charset_is_honoured(lines, declaration, encoding, text):
    assert lines("a.html", f"{declaration}<p>{text}".encode(encoding)) == [text]


@pytest.mark.parametrize("content", ["<script>go()</script>", "<frameset><frame src=a.html></frameset>"])
def test_a_page_whose_text_is_elsewhere_says_so(document, content):
    assert [gap.part for gap in document("a.html", f"<title>App</title>{content}").gaps] == [
        "the page's text"
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "````{tab} Linux\n```\n~/.cache/pip\n```\n\nOr **$XDG**.\n````",
            ["Linux: ~/.cache/pip", "Or $XDG."],
        ),
        ("````{tab-set}\n```{tab-item} A <b\n:sync: a\n\nOne\n```\n````", ["A <b: One"]),
        ("```{note} Mind the *gap*.\n```", ["Note: Mind the gap."]),
        ("```{admonition} 1. Why?\n---\nclass: tip\n---\nBecause.\n```", ["1. Why? Because."]),
        ("```{versionadded} 6.0\n\n```", ["Added in version 6.0"]),
        ("```{code-block} python\n# a *b*\n```", ["# a *b*"]),
        ("```{option} --force\n# a *b*\nc\n```", ["--force:", "# a *b*", "c"]),
    ],
)
def test_markdown_keeps_the_title_of_a_directive(lines, text, shown):
    assert lines("a.md", text) == shown


def test_markdown_changes_no_figure(lines):
    assert lines("a.md", "2*3*4 is *not* 10[^1]\n\n[^1]: Gross")[0] == "2*3*4 is not 10[^1]"


def test_markdown_drops_what_is_struck_and_keeps_its_footnotes(lines):
    text = "3. Pay ~~4~~5 m<sup>2</sup>[^a]\n\n[^a]: Gross"
    assert lines("a.md", text) == ["3. Pay 5 m^2[^a]", "[^a]: Gross"]


def test_a_book_applies_its_styles_and_names_the_sections_that_it_cannot_give(document):
    kinds = {"a.xhtml": "application/xhtml+xml", "b.gif": "image/gif", "c.xhtml": "application/xhtml+xml"}
    items = "".join(
        f'<item id="{n}" href="{n}" media-type="{k}"/><itemref idref="{n}"/>' for n, k in kinds.items()
    )
    parts = {
        "META-INF/container.xml": '<c><rootfiles><rootfile full-path="p.opf"/></rootfiles></c>',
        "p.opf": f"<package>{items}</package>",
        "s.css": ".draft { display: none }",
        "a.xhtml": (
            '<link rel="stylesheet" href="s.css"/><p>One<s/> two</p>'
            '<div class="draft"/>Three<p class="draft">x</p>'
        ),
        "b.gif": b"GIF89a",
    }
    found = document("a.epub", zipped(parts))
    assert (found.text, [gap.part for gap in found.gaps]) == ("One two\n\nThree", ["section 2", "section 3"])


def test_a_table_inside_one_that_lays_out_the_page_keeps_its_rows(lines):
    page = "<table><tr><td>Hello<td><table><tr><td>Item<td>Price<tr><td>Tea<td>3</table></table>"
    assert lines("a.html", page) == ["Hello", "Item | Price", "Tea | 3"]


def test_links_that_are_the_content_stay(lines):
    table = "<table class=fixed-header><thead class=header><tr><th><a href=?n>Name</a><th><a href=?s>Size</a>"
    assert lines("a.html", f"<p>Our files, newest first.{table}")[1:] == ["Name | Size"]
    assert lines("a.html", "<div class=with-sidebar><a href=a>A reading list</a></div>") == ["A reading list"]
