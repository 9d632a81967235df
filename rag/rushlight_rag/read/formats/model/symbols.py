"""Fonts that draw one character in the place of another: in Symbol, an m is a mu."""

_PRIVATE_PAGE = 0xF000  # Office moves these fonts' characters here, or leaves them below 256.
_SYMBOL = dict(
    zip(
        [*range(0x20, 0x7F), *range(0xA0, 0xE6), 0xF1, 0xF2],
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⟩∫",
        strict=True,
    )
)
# Of the dingbats, only those that say something. The rest are ornaments.
_WINGDINGS = {
    **dict.fromkeys(b"\x6f\x70\x71\x72\xa8", "☐"),
    **dict(zip(b"\x78\xfb\xfc\xfd\xfe(*JKLCD\xab", "☒✗✓☒☑☎✉☺😐☹👍👎★", strict=True)),
    **dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf3", "←→↑↓←→↑↓⇐⇒⇔", strict=True)),
    **dict(zip(range(0x81, 0x8B), "①②③④⑤⑥⑦⑧⑨⑩", strict=True)),
    **dict(zip(range(0x8C, 0x96), "❶❷❸❹❺❻❼❽❾❿", strict=True)),
}
_WINGDINGS_2 = dict(zip(b"OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True))
_WEBDINGS = dict(zip(b"acr", "✓☐✗", strict=True))


def _translation(glyphs: dict[int, str]) -> dict[int, str]:
    table = {page + code: glyphs.get(code, "•") for page in (0, _PRIVATE_PAGE) for code in range(0x21, 0x100)}
    return table | {_PRIVATE_PAGE + 0x20: " "}


_FONTS = {
    "symbol": _translation(_SYMBOL),
    "wingdings": _translation(_WINGDINGS),
    "wingdings 2": _translation(_WINGDINGS_2),
    "wingdings 3": _translation({}),
    "webdings": _translation(_WEBDINGS),
}


def symbolic(font: str) -> str:
    """The font, if it is one of these."""
    return font if font.lower() in _FONTS else ""


def as_drawn(text: str, font: str) -> str:
    table = _FONTS.get(font.lower())
    return text.translate(table) if table else text


def check_box(is_checked: bool) -> str:
    return "☒" if is_checked else "☐"
