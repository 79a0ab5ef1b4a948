"""Rules that say how a page's fields are read."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from sitefacts.domain.templates import Template
from sitefacts.settings.section import Section

Mapper = Literal["model", "context-dev", "product"]


class FieldRule(Section):
    """Where one field comes from. A bare string is a CSS selector."""

    css: str | None = None
    attribute: str | None = None
    hidden: bool = False  # also read elements that the page hides, such as a closed tab
    path: str | None = None
    mapper: Mapper | None = None
    inferred: bool = False  # a model may conclude the value, where the page does not state it
    pattern: str | None = None  # keeps its first group, or its whole match
    values: dict[str, str | bool | int | float] = Field(default_factory=dict)  # the page's words, and ours
    labels: list[str] = Field(default_factory=list)  # what the page calls the field
    fields: dict[str, "FieldRule"] = Field(default_factory=dict)  # of an object, or of a list's objects

    @model_validator(mode="before")
    @classmethod
    def _from_selector(cls, rule: Any) -> Any:
        return {"css": rule} if isinstance(rule, str) else rule

    def source(self, default: str | None) -> str | None:
        """The mapper that fills the field, or None where selectors and paths do."""
        points = self.css or self.path or any(rule.source("") is None for rule in self.fields.values())
        return None if points else self.mapper or default


class ExtraField(FieldRule):
    """A field beside the product's own."""

    type: Literal[
        "string", "decimal", "number", "integer", "boolean", "date", "date-time", "uri", "email", "currency"
    ] = "string"
    many: bool = False  # a list of that type


class Rules(Section):
    """What a dataset, or one of its sites, says about reading pages."""

    fields: dict[str, FieldRule] = Field(default_factory=dict)
    extra_fields: dict[str, ExtraField] = Field(default_factory=dict)
    mapper: Mapper | None = None  # for the fields that have no rule
    locale: str | None = None
    currency: str | None = None
    tax: Literal["included", "excluded"] | None = None  # which amount is `price`, where a page states both
    # Field to evidence method: where a page's sources disagree, this one is believed.
    trust: dict[str, str] = Field(default_factory=dict)
    # Where reviewers have said that the price stands, numbered in the order in which they did.
    price_at: dict[Annotated[str, Field(pattern="^[0-9]{1,4}$")], str] = Field(default_factory=dict)
    _template: Template = PrivateAttr(Template())

    @property
    def taught_places(self) -> list[str]:
        """The newest first."""
        return [self.price_at[number] for number in sorted(self.price_at, key=int, reverse=True)]

    @property
    def template(self) -> Template:
        """What the host's other pages have shown. Unlike a rule, it is no part of a recipe's id."""
        return self._template

    def with_template(self, template: Template) -> Self:
        rules = self.model_copy()
        rules._template = template
        return rules


class ModelSettings(Section):
    """An OpenAI-compatible chat endpoint. Its key comes from SITEFACTS_MODEL_API_KEY."""

    base_url: str = Field(pattern=r"^https?://[^\s@?#]+$")  # a key in it would be stored with each recipe
    name: str = Field(min_length=1)
    options: dict[str, Any] = Field(default_factory=dict)  # added to each request, such as temperature


class Recipe(Rules):
    """Everything but the page that decides a record. It is stored, so that a record can be reproduced."""

    record_schema: Literal["product", "none"] | dict[str, Any] = "product"
    model: ModelSettings | None = None
    search: bool = False
    ocr: Literal["off", "tesseract", "context-dev"] = "off"

    @model_validator(mode="after")
    def _with_all_rules(self) -> "Recipe":
        """`fields` has the rule of an extra field too, unless it gives one of its own."""
        for name, rule in self.extra_fields.items():
            self.fields.setdefault(name, rule)
        return self

    @property
    def has_own_schema(self) -> bool:
        return isinstance(self.record_schema, dict)

    @property
    def reads_product(self) -> bool:
        """Whether the product extractor fills any field."""
        mappers = (self.mapper, *(rule.mapper for rule in self.fields.values()))
        return self.record_schema == "product" or "product" in mappers
