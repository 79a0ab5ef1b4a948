"""Rules for one list, where the defaults do not do."""

from pydantic import Field

from sitefacts.settings.section import Section


class ListRules(Section):
    """`[datasets.NAME.lists."LIST_ID"]`"""

    items: str | None = None  # a selector or a path that finds each item
    key: str | None = None  # the field or column that tells items apart
    next: str | None = None  # a selector or a path that finds the next page
    columns: dict[str, str] = Field(default_factory=dict)  # a field, and the column that holds it
