"""A maker with no shop. It sends dealers a workbook, and has a PDF of spare parts on its site."""

from testkit.price_lists import pdf, workbook
from testkit.suppliers.supplier import Article, Supplier, stated, times
from testkit.web import Reply

PDF_PATH = "/downloads/spares-price-list.pdf"


class Maker(Supplier):
    """Article numbers that start with SP are in the PDF, and the others in the workbook."""

    id = "ashby"
    spares_id = "ashby-spares"

    def catalogue(self):
        return {
            "00410": Article("Bench Vice 100mm", "48.30"),
            "00415": Article("Bench Vice 150mm", "79.00"),
            "00720": Article("G-Clamp 200mm", "7.15"),
            "00733": Article("Sash Clamp 900mm", "21.60"),
            "SP-11": Article("Jaw plates, pair", "9.40"),
            "SP-12": Article("Spindle and nut", "18.75"),
            "SP-20": Article("Swivel base", "26.00"),
            "SP-31": Article("Clamp pad", "0.85"),
        }

    def facts(self):
        return {
            f"{self.spares_id if number.startswith('SP') else self.id}/{number}": stated(
                name=article.name,
                sku=number,
                price=article.price,
                price_net=article.price,
                list_price=None if number.startswith("SP") else _retail(article),
                currency="GBP",
                tax="excluded",
            )
            for number, article in self.articles.items()
        }

    def workbook(self) -> bytes:
        rows = [
            ["Ashby Tools Ltd - Dealer Price List 2027"],
            ["All prices in GBP, excluding VAT. Carriage paid over £250."],
            [],
            ["Code", "Description", "Box Qty", "RRP", "Dealer"],
        ]
        for section in ("Vice", "Clamp"):
            rows.append([f"{section.upper()}S"])
            rows += [
                [number, article.name, 6, float(_retail(article)), float(article.price)]
                for number, article in self.articles.items()
                if section in article.name and not number.startswith("SP")
            ]
        rows += [[], ["E&OE. Prices may change without notice."]]

        def as_money(book, sheet):
            sheet.set_column("D:E", 12, book.add_format({"num_format": "£#,##0.00"}))

        return workbook(Prices=rows, Terms=[["Payment is due in 30 days."]], edit=as_money)

    def route(self, path, request):
        if path != PDF_PATH:
            return None
        spares = [(number, each) for number, each in self.articles.items() if number.startswith("SP")]
        pages = [
            [
                (50, {50: "Ashby Tools Ltd - Spare Parts"}),
                (66, {50: "Prices exclude VAT"}),
                (100, {50: "Part No.", 140: "Description", 420: "Price"}),
                *(
                    (120 + 16 * line, {50: number, 140: article.name, 420: f"£{article.price}"})
                    for line, (number, article) in enumerate(part)
                ),
                (800, {50: "Tel. 0114 496 0000", 480: f"Page {place} of 2"}),
            ]
            for place, part in enumerate((spares[:3], spares[3:]), 1)
        ]
        return Reply(pdf(*pages), headers={"Content-Type": "application/pdf"})


def _retail(article):
    return times(article.price, "1.6")
