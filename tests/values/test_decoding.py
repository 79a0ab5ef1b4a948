import pytest

from sitefacts.values.decoding import as_text

NAMES = ("Brass elbow", 'Copper tube ½"', "Gate valve", "Hose clip", "Wood screw")
ROWS = "".join(f"A{n},{name} {n + 10}mm,£{n + 1}.20\n" for n, name in enumerate(NAMES * 4))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"Code,Name,Price\n{ROWS}", "cp1252"),
        ('Code,Name,Price (£)\nA1,Bend 1¼" 90°,1.20\n', "cp1252"),
        (f"Code,Name,Price\n{ROWS}B1,Café table,£120.00\n", "cp1252"),
        ("Code,Name\n" + "A1,Elbow\n" * 30_000 + "B1,Größe\n", "utf-8"),
        ("Code,Price\nA1,£1.20\n", "utf-8"),
        ("Code,Price\nA1,£1.20\n", "utf-16"),
        ("Kod;Nazwa;Cena zł\nŁ1;Łącznik;1,20\nB;Śruba;2\n", "cp1250"),
        ("Код;Название;Цена\nA;Болт;1\n", "cp1251"),
        ("品番,商品名,価格\nA,ボルト,1\n", "shift_jis"),
    ],
    ids=lambda each: ascii(each[-12:]),
)
def test_signs_keep_their_meaning_and_letters_their_language(text, encoding):
    assert as_text(text.encode(encoding)) == text
