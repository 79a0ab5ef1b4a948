"""Workbooks and PDFs, made from rows."""

import io

import xlsxwriter


def workbook(*, edit=None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if edit:
            edit(book, book.worksheets()[0])
    return file.getvalue()


def pdf(*pages, font="Helvetica", is_turned=False):
    """Each page is a list of (y, {x: text}), from the top, in type of 10 points."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>",
    ]
    for lines in pages:
        texts = (
            f"BT /F 10 Tf {f'0 1 -1 0 {y} {x}' if is_turned else f'1 0 0 1 {x} {842 - y}'} Tm "
            f"<{text.encode('cp1252').hex()}> Tj ET"
            for y, cells in lines
            for x, text in cells.items()
        )
        drawing = "\n".join(texts)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Rotate {90 * is_turned}"
            f"/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()
