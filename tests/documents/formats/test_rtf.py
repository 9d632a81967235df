import pytest

FONTS = r"{\fonttbl\f0\fswiss Arial;\f1\fcharset204 Arial Cyr;\f2\fcharset2 Symbol;\f3\fcharset128 Mincho;}"


def rtf(body):
    return rf"{{\rtf1\ansi\ansicpg1250{FONTS}{{\info{{\title Unseen}}}}{body}}}"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"\'a3\'f3d\'9f {\f1 \'e4\'e0} {\f3 \'95\\}", "Łódź да 表"),
        (r"\u8364?5 {\uc2\u26481\'93\'8c}\u-10179?\u-8704?", "€5 東😀"),
        (r"9 {\f2 W} \{a\}\~b", "9 Ω {a} b"),
        (r"\strike 12\strike0 15{\v  floor}{\deleted  old} m\super 2\nosupersub .", "15 m^2."),
        (r"a{\*\unknown b}{\pict\bin3 }}}}c", "ac"),
        (r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt here}}', "here"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} Paid", "☒ Paid"),
        (r"{\mmath{\*\moMath{\msSup{\me{\mr x}}{\msup{\mr 2}}}}{\mmathPict{\pict 00}}}", "x^2"),
    ],
)
def test_text_is_what_a_word_processor_shows(lines, body, shown):
    assert lines("a.rtf", rtf(body)) == [shown]


def test_a_list_with_no_saved_numbers_is_counted(lines):
    level = r"{\listlevel\levelnfc2\levelstartat3{\leveltext\'03(\'00);}}"
    tables = rf"{{\*\listtable{{\list{level}\listid7}}}}{{\*\listoverridetable{{\listoverride\listid7\ls1}}}}"
    assert lines("a.rtf", rtf(tables + r"\pard\ls1 a\par b\par\pard c")) == ["(iii) a", "(iv) b", "c"]


def test_cells_are_placed_by_their_edges_and_a_nested_table_stays_in_its_cell(lines):
    inner = r"\itap2 S\nestcell L\nestcell"
    inner += r"{\*\nesttableprops\trowd\cellx50\cellx90\nestrow}{\nonesttables\par}\itap1"
    body = (
        r"\trowd\cellx1000\cellx2000\cellx3000\intbl Item\cell Sizes\cell Price\cell\row"
        rf"\trowd\cellx1000\cellx2000\cellx3000\intbl Cap\cell{inner}\cell 4\cell\row"
        r"\trowd\trleft2010\cellx3000\intbl 6\cell\row\pard After"
    )
    assert lines("a.rtf", rtf(body)) == ["Item | Sizes | Price", "Cap | S, L | 4", " |  | 6", "After"]


def test_a_file_that_is_cut_short_says_so(document):
    found = document("a.rtf", rtf(r"First\par {\b Sec")[:-1])
    assert (found.text, [gap.part for gap in found.gaps]) == ("First\n\nSec", ["the end"])


# As Word saves it: associated fonts, revision ids, saved list numbers, and each row defined twice.
ROW = r"\trowd \irow0\ltrrow\ts15\trleft-108\clvertalt\clbrdrt\brdrs\cellx4680\clvertalt\cellx9468"
RUN = r"\rtlch\fcs1 \af31507 \ltrch\fcs0 \insrsid42 "
FROM_WORD = rf"""{{\rtf1\adeflang1025\ansi\ansicpg1251\uc1\adeff31507\deff0{{\fonttbl
{{\f0\fbidi \froman\fcharset0\fprq2{{\*\panose 02020603050405020304}}Times New Roman;}}
{{\f41\fbidi \froman\fcharset204\fprq2 Times New Roman Cyr;}}}}{{\*\defchp \fs22 }}{{\*\revtbl {{Unknown;}}}}
{{\mmathPr\mmathFont34\mbrkBin0}}\sectd {{\headerl \pard\plain {{{RUN}Old even\par }}}}
{{\headerr \pard\plain {{{RUN}Trust\par }}}}{{\headerf \pard\plain {{{RUN}Old first\par }}}}
{{\listtext\pard\plain\ltrpar {RUN}\hich\af0\dbch\af31505\loch\f0 1.\tab}}\pard\plain \ltrpar\ls1
{{{RUN}Rent.}}{{{RUN}\v\spv \par }}\pard\plain {{{RUN}\f0 Caf\'e9 }}{{{RUN}\f41 \'e4\'e0}}{{{RUN}\mvf moved}}
{{{RUN}\deleted\revauthdel1 40}}{{{RUN}\revised  55}}{{{RUN}\super \chftn {{\footnote \pard\plain
{{\super \chftn }}{{{RUN} Net.}}}}}}{{{RUN}\par }}{ROW}\pard\intbl {{{RUN}Item\cell Fee\cell }}\pard\intbl
{{{RUN}{ROW}\row }}\pard\plain{{\shp{{\*\shpinst{{\sp{{\sn fHidden}}{{\sv 1}}}}{{\shptxt Unseen\par}}}}}}
{{\listtext\pard\plain 2.\tab}}\pard\ls1 Notice.{{\*\themedata 504b}}}}"""


@pytest.mark.parametrize("start", ["", "\ufeff\r\n"])
def test_a_file_as_word_saves_it(lines, start):
    assert lines("a.rtf", start + FROM_WORD) == [
        *("1. Rent.", "Café да 55[1]", "[1] Net.", "Item | Fee", "2. Notice.", "Page margins", "Trust")
    ]


def test_a_first_page_has_its_own_header_when_that_is_turned_on(lines):
    assert lines("a.rtf", rtf(r"\titlepg{\headerf Cover}a")) == ["a", "Page margins", "Cover"]
