import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_rag.read.formats.sheets.number_formats import shown_number, shown_text

ACCOUNTING = '_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-;_-"£"* "-"??_-;_-@_-'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (0.00001, "General", "0.00001"),
        (7, 'General" days"', "7 days"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.##", ".5"),
        (501, "00000", "00501"),
        (1234567.891, "#,##0.0", "1,234,567.9"),
        (1234567, '0.0,,"M"', "1.2M"),
        (12500, '#,##0,"k"', "13k"),
        (5551234567, "(000) 000-0000", "(555) 123-4567"),
        (-20, "0.00;[Red]0.00", "-20.00"),
        (-20, "0.00;[Red](0.00)", "(20.00)"),
        (450, "CHF #,##0.00", "CHF 450.00"),
        (0.075, "0.0%", "7.5%"),
        (7, '0"%"', "7%"),
        (-30, "$#,##0", "-$30"),
        (-30, "#,##0;[Red](#,##0)", "(30)"),
        (30, "[$CHF-807] 0.00", "CHF 30.00"),
        (3, "0.0 m", "3.0 m"),
        (1200, ACCOUNTING, "£1,200.00"),
        (-3, ACCOUNTING, "-£3.00"),
        (0, ACCOUNTING, "£-"),
        (5, ";;;", ""),
        (50, '[>99]"many";[<0]"owed "0;0', "50"),
        (-5, '[>99]"many";[<0]"owed "0;0', "owed 5"),
        (0.00012345, "0.00E+00", "1.23E-04"),
        (99999, "0.0E+0", "1.0E+5"),
        (12345, "##0.0E+0", "12.3E+3"),
        (0.375, "# ?/?", "3/8"),
        (2.5, "# ?/16", "2 8/16"),
        (3, "# ??/??", "3"),
        (1.25, "?/?", "5/4"),
        (45351, "dd/mm/yyyy", "29/02/2024"),
        (45351.75, "ddd d mmm yy h:mm AM/PM", "Thu 29 Feb 24 6:00 PM"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (2.5, "[h]:mm", "60:00"),
        (-0.0625, "[h]:mm", "-1:30"),
        (83.25 / 86400, "mm:ss.00", "01:23.25"),
        (1e12, "yyyy", "1000000000000"),
    ],
)
def test_a_number_is_shown_as_its_format_says(value, code, shown):
    assert shown_number(value, code) == shown


def test_dates_may_count_from_1904():
    assert shown_number(1, "yyyy-mm-dd", from_1904=True) == "1904-01-02"


@pytest.mark.parametrize(
    ("code", "shown"), [('"Room "@', "Room B"), (";;;", ""), ("0.00", "B"), (ACCOUNTING, "B")]
)
def test_text_has_a_format_too(code, shown):
    assert shown_text("B", code) == shown


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.floats(),
    st.lists(st.sampled_from([*'0#?.,%/;"\\_@ 18ymdhsa', "E+", "[h]", "[<1]", "AM/PM"]), max_size=9),
)
def test_no_code_fails_a_workbook(value, code):
    assert len(shown_number(value, "".join(code))) < 3000
