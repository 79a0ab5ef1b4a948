"""The shop's help pages and a manual, to search."""

from sitefacts.api import Dataset
from sitefacts.demo.pdf import write_pdf
from sitefacts.demo.server import Answer, serving
from sitefacts.demo.stage import Stage

QUERY = "how tight should the valve be"
QUESTIONS = ("How many days do I have to return an order?", "Who painted the Mona Lisa?")

_PAGE = """<!doctype html>
<html lang="en-GB"><head><meta charset="utf-8"><title>{title}</title></head>
<body><nav><a href="/">Larch Supplies</a> <a href="/help/delivery">Delivery</a></nav>
<div class="cookie-banner">We use cookies. <button>Accept</button></div>
<main><h1>{title}</h1>{body}</main></body></html>
"""
_HELP = {
    "Returns": """<p>You can return an unused order within 30 days of delivery. We refund the price to the
        card that you paid with, within five working days.</p>
        <h2>What we cannot take back</h2>
        <ul><li>Hose that was cut to length</li><li>Sealant that has been opened</li></ul>""",
    "Delivery": """<p>Orders placed before 2 pm leave our warehouse on the same day.</p>
        <table><tr><th>Service</th><th>Arrives</th><th>Price</th></tr>
        <tr><td>Standard</td><td>In two to four days</td><td>£4.50</td></tr>
        <tr><td>Express</td><td>On the next working day</td><td>£9.00</td></tr></table>""",
    "Warranty": """<p>Valves and gauges are guaranteed for five years, and pumps for two. The guarantee does
        not cover frost damage. Keep your receipt, and see <a href="/help/returns">Returns</a> for how to send
        an item back.</p>""",
}
_MANUAL = (
    """# Before you start
The V-22 is a brass ball valve for cold and warm water, up to 16 bar.
Shut off the supply and drain the pipe before you fit it.""",
    """# Fitting
Wrap the thread with three turns of sealing tape, clockwise.
Tighten the valve to a maximum torque of 40 Nm. More can crack the body.
Open the supply slowly and check both joints for leaks.""",
    """# Faults
Error E-4012 on the actuator means that the ball is jammed. Flush the line.
Error E-4021 means that the actuator has lost power. Check its fuse.""",
)


def help_pages() -> dict[str, Answer]:
    pages = {
        f"/help/{title.lower()}": Answer(_PAGE.format(title=title, body=body).encode())
        for title, body in _HELP.items()
    }
    pages["/help/v-22-manual.pdf"] = Answer(write_pdf("V-22 manual", _MANUAL), content_type="application/pdf")
    return pages


def build(stage: Stage, name: str) -> Dataset:
    """Read the help pages and the manual into a searchable dataset."""
    pages = help_pages()
    dataset = stage.dataset(name, 'schema = "none"\nsearch = true')
    with serving(pages) as address:
        stage.observe(dataset, {path.removeprefix("/help/"): address + path for path in pages})
    return dataset
