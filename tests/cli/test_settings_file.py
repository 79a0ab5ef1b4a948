import pytest


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('tax =\u00a0"excluded"', "no-break or invisible space"),
        ("tax = “excluded”", "curly quotes"),
        (r'schema = "C:\Users\me\own.json"', "single quotes"),
        ('tax = "excluded"\rsearch = false', "carriage return"),
    ],
)
def test_a_slip_that_is_hard_to_see_is_named(desk, line, cause):
    desk.settings(f"[datasets.default]\n{line}\n")
    desk.manifest({"a": "http://127.0.0.1:1/a"})
    assert cause in desk.type("run sources.json", status=2).output
