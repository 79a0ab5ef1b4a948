"""Reading the console's pages and sending its forms."""

import turbohtml


def read(response, status=200):
    assert response.status_code == status
    return turbohtml.parse(response.text)


def texts(page, selector):
    return [" ".join(each.text.split()) for each in page.select(selector)]


def form_of(page):
    """What a browser would send, but for the button."""
    fields = page.select("form[method=post] input:is([type=hidden], [checked])")
    return {each.attr("name"): each.attr("value") for each in fields} | {
        "listed": [each.attr("value") for each in page.select("[name=listed]")]
    }


def post(client, path, form, **changes):
    return client.post(path, data=form | changes, follow_redirects=True)
