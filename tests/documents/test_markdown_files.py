import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitefacts.documents.markdown_files import read_markdown

PIECES = [
    *("# ", "## Title", "\n", "\n\n", "===", "---", "```", "> ", "- ", "1. ", "    ", "| a | b |\n|-|-|\n"),
    *(
        "<a name='x'></a>",
        "<div>",
        "<h2>Part</h2>",
        "<!-- note -->",
        "\\.",
        "&amp;",
        "[x]: /y",
        "[x]",
        "word ",
    ),
]


@pytest.mark.parametrize(
    ("source", "clean"),
    [
        ("a[^1]\n\n[^1]: word", "a[^1]\n\n[^1]: word"),
        pytest.param(*["*a " * 1200 + "b*" + " b*" * 1199] * 2, id="endless marks"),
        ('# Set\\-up<a name="setup"></a>', "# Set-up"),
        ("## Limits {#limits}", "## Limits"),
        ("## C#", "## C#"),
        ("It ends\\. R&amp;D&nbsp;costs &euro;4<!-- draft -->", "It ends. R&D costs €4"),
        ("Use `a\\.b &amp;` in arn:<region>\\.", "Use `a\\.b &amp;` in arn:<region>."),
        ("```\n# no\\. <a name=x>\n```", "```\n# no\\. <a name=x>\n```"),
        ("+ One\\.\n  + Two<br>lines", "- One.\n  - Two lines"),
        ("See [the guide][g] and [below](#b).\n\n[g]: /guide", "See [the guide](/guide) and below."),
        ("|A|B|\n|-|-|\n|1\\.5|x\\|y|", "| A | B |\n| --- | --- |\n| 1.5 | x\\|y |"),
        ("<div><b>Note</b> &lt; 5<script>x()</script></div>", "**Note** < 5"),
        ("*  spaced   as_it_was, R&D [1]  ", "*  spaced   as_it_was, R&D [1]"),
    ],
)
def test_markdown_is_what_a_reader_sees(source, clean):
    assert read_markdown(source).markdown.strip() == clean


@pytest.mark.parametrize(
    "source", ["The rate is\n=\nx / y  \nat most", "A long paragraph. " * 20 + "\n---\nNext"]
)
def test_prose_above_a_rule_is_no_heading(source):
    document = read_markdown(source)
    assert document.headings == []
    assert document.markdown == source


def test_titles_and_headings_are_plain_words():
    source = (
        '# [Keys](/k) and `a*b*c` in **bold**<a name="k"></a>\n\n<h2 id="x">Rotation</h2>\n\n\\# no heading'
    )
    document = read_markdown(source)
    assert document.title == "Keys and a*b*c in bold"
    assert [each.text for each in document.headings] == ["Keys and a*b*c in bold", "Rotation"]


@pytest.mark.parametrize(
    "front",
    [
        '---\n# note\ntitle: >-\n  Der "Plan"\nlang: no\n---\n',
        "+++\ntitle = 'Der \"Plan\"'\nlang = 'no'\n+++\n",
    ],
)
def test_front_matter_gives_the_title_and_the_language(front):
    document = read_markdown(f"{front}Text ![A pump](p.png)")
    assert document.title == 'Der "Plan"'
    assert document.language == "no"
    assert document.markdown == "Text A pump"
    assert document.unread == ["1 picture"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_each_heading_points_at_its_own_line(source):
    document = read_markdown(source)
    for heading in document.headings:
        assert document.markdown[heading.offset :].lstrip(" ").startswith("#" * heading.level + " ")
