"""Documents served from loopback, through the real pipeline, into search."""

import io

import pypdfium2

from sitefacts.demo.pdf import write_pdf
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.pipeline.search.queries import ask, search

TORQUE = "# Fitting\nTighten the valve to a maximum torque of 40 Nm. Use sealing tape on the thread."
RETURNS = "# Returns\nYou can return an unused order within 30 days. We refund your card."
SALARIES = "# Salaries\nThe director earns a salary of 90,000 pounds a year."


class Library:
    def __init__(self, rig, site, model):
        self.rig, self.site, self.model = rig, site, model
        self.store, self.name = rig.store, rig.name
        self.configure()

    def configure(self, dataset=None, **tables):
        self.rig.configure(
            fetch={"requests_per_second": 1000},
            retry={"attempts": 1},
            dataset={"schema": "none", "search": True, **(dataset or {})},
            **{"embedding": self.model.settings(), **tables},
        )

    def spec(self, name, **columns):
        return Spec(name, self.site.url(f"/{self.name}/{name}"), **columns)

    def serve(self, name, body, status=200):
        kind = (
            "application/pdf"
            if isinstance(body, bytes)
            else "text/html"
            if body[:1] == "<"
            else "text/markdown"
        )
        self.site.serve(f"/{self.name}/{name}", body, status, {"Content-Type": kind})

    def fetch(self, documents, **columns):
        """Observe documents, by name, without indexing them."""
        for name, body in documents.items():
            self.serve(name, body)
        return self.rig.run([self.spec(name, **columns) for name in documents], refresh=True)

    def add(self, documents, **columns):
        outcomes = self.fetch(documents, **columns)
        self.index()
        return outcomes

    def index(self, **options):
        return update_index(self.store, self.name, **options)

    def search(self, query, **options):
        return search(self.store, self.name, query, **options)

    def found(self, query, **options):
        return [hit.source_id for hit in self.search(query, **options)]

    def ask(self, question, **options):
        return ask(self.store, self.name, question, **options)


def scanned(pages, numbers):
    """A PDF in which the numbered pages are pictures of their text."""
    original, pdf = pypdfium2.PdfDocument(write_pdf("Scan", pages)), pypdfium2.PdfDocument.new()
    for number in range(1, len(pages) + 1):
        if number not in numbers:
            pdf.import_pages(original, [number - 1])
            continue
        page, image = pdf.new_page(595, 842), pypdfium2.PdfImage.new(pdf)
        image.set_bitmap(original[number - 1].render(scale=2, grayscale=True))
        image.set_matrix(pypdfium2.PdfMatrix().scale(595, 842))
        page.insert_obj(image)
        page.gen_content()
    saved = io.BytesIO()
    pdf.save(saved)
    return saved.getvalue()
