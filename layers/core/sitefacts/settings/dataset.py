"""The settings of one dataset, as they apply to each of its hosts."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sitefacts.domain.digests import digest
from sitefacts.domain.gates import Pace
from sitefacts.domain.sources import FILES
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import host_of
from sitefacts.settings.alerts import MOST_ALERTS, Alert
from sitefacts.settings.embedding import EmbeddingSettings
from sitefacts.settings.fetch import BROWSER, Connections, FetchSettings, Headers, Rate, RetrySettings, Via
from sitefacts.settings.lists import ListRules
from sitefacts.settings.login import Login, Selector
from sitefacts.settings.providers import Provider, ProviderSettings
from sitefacts.settings.retention import RetentionSettings
from sitefacts.settings.rules import ModelSettings, Recipe, Rules
from sitefacts.settings.scope import Scope
from sitefacts.settings.secrets import has_reference
from sitefacts.settings.section import Section

_FILES_AT_ONCE = 4
# Any other header may be a credential, whatever its name.
_PUBLIC_HEADERS = {
    "accept",
    "accept-charset",
    "accept-language",
    "cache-control",
    "dnt",
    "pragma",
    "user-agent",
}


class SiteTable(Rules):
    """`[datasets.NAME.sites."HOST"]`"""

    via: Via | None = None
    headers: Headers = Field(default_factory=dict)
    send_headers_to: list[Provider] = Field(default_factory=list)  # those trusted with its credentials
    requests_per_second: Rate | None = None
    connections_per_host: Connections | None = None
    signed_in: Selector | None = None  # only a signed-in page matches it
    login: Login | None = None

    @model_validator(mode="after")
    def _can_tell_a_sign_in(self) -> Self:
        if self.login and not self.signed_in:
            raise ValueError("login needs signed_in, a selector that only a signed-in page matches")
        return self


class DatasetTable(Rules):
    """`[datasets.NAME]`. Once loaded, a schema's path has given way to the schema."""

    record_schema: str | dict[str, Any] = Field("product", alias="schema")
    search: bool = False
    ocr: Literal["off", "tesseract", "context-dev"] = "off"
    via: Via | None = None
    fallback: Literal[Provider, "browser", "none"] | None = (
        None  # for scripts; unset, a browser if there is one
    )
    refresh_every_hours: float = Field(24, ge=0)  # on AWS and under `watch`; 0 turns that off
    alerts: list[Alert] = Field(default_factory=list, max_length=MOST_ALERTS)
    scope: Scope | None = None
    lists: dict[str, ListRules] = Field(default_factory=dict)  # by the list's id
    sites: dict[str, SiteTable] = Field(default_factory=dict)

    @field_validator("sites")
    @classmethod
    def _by_host(cls, sites: dict[str, SiteTable]) -> dict[str, SiteTable]:
        for name in sites:
            if "/" in name or "*" in name or name.count(":") == 1:
                raise ValueError(f'{name!r} must be a bare host name, such as "shop.example.com"')
        return {name if ":" in name else host_of(f"//{name}"): site for name, site in sites.items()}


class SharedTables(Section):
    fetch: FetchSettings = Field(default_factory=FetchSettings)
    retry: RetrySettings = Field(default_factory=RetrySettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    providers: ProviderSettings = Field(default_factory=ProviderSettings)
    embedding: EmbeddingSettings = Field(default_factory=EmbeddingSettings)
    model: ModelSettings | None = None


class SiteSettings(Section):
    """Everything that applies to one host, from the most specific table that says it."""

    recipe: Recipe
    via: Via
    headers: dict[str, str]
    send_headers_to: list[Provider]
    requests_per_second: float
    connections: int
    cool_down: float
    name: str = ""  # of the site's table, if it has one
    signed_in: str | None = None
    login: Login | None = None
    list_rules: ListRules = Field(default_factory=ListRules)  # for one list and its items

    @cached_property
    def pace(self) -> Pace:
        return Pace(1 / self.requests_per_second, self.connections, self.cool_down)

    @cached_property
    def providers(self) -> set[str]:
        """The paid services without which no page of this site can be read."""
        mappers = {self.recipe.mapper, *(rule.mapper for rule in self.recipe.fields.values())}
        return {name for name in (self.via, *mappers) if name and name not in ("direct", BROWSER, "product")}

    def withheld_from(self, provider: str) -> list[str]:
        """The names of the headers that the provider may not be sent."""
        if provider in self.send_headers_to:
            return []
        headers = [
            name
            for name, value in self.headers.items()
            if name.lower() not in _PUBLIC_HEADERS or has_reference(value)
        ]
        return [*headers, "session cookie"] if self.login else headers

    @cached_property
    def recipe_id(self) -> str:
        recipe = self.recipe.model_dump(mode="json", exclude_defaults=True)
        rules = self.list_rules.model_dump(mode="json", exclude_defaults=True)
        if self.signed_in:
            return digest(recipe, rules, self.signed_in)
        return digest(recipe, rules) if rules else digest(recipe)


class Settings(SharedTables):
    dataset: DatasetTable = Field(default_factory=DatasetTable)
    learned: dict[str, Rules] = Field(default_factory=dict, exclude=True)  # by host, from reviewers
    columns: dict[str, dict[str, str]] = Field(default_factory=dict, exclude=True)  # by list, from reviewers

    def site(self, host: str) -> SiteSettings:
        # Hosts without rules of their own share one answer, so the cache stays small.
        name = host if host == FILES or host in self.learned else self._site_name(host)
        if name not in self._sites:
            self._sites[name] = self._resolve(host)
        return self._sites[name]

    def site_of(self, spec: Spec, host: str) -> SiteSettings:
        """For a list and its items, with that list's rules. The file's columns outrank a reviewer's."""
        site, list_id = self.site(host), spec.id if spec.many else spec.listed_by
        if list_id is None or not (list_id in self.dataset.lists or list_id in self.columns):
            return site
        if (name := f"{host} {list_id}") not in self._sites:
            rules = self.dataset.lists.get(list_id) or ListRules()
            rules = rules.model_copy(update={"columns": self.columns.get(list_id, {}) | rules.columns})
            parts: dict[str, Any] = {each: getattr(site, each) for each in SiteSettings.model_fields}
            parts["list_rules"] = rules
            self._sites[name] = SiteSettings(**parts)
        return self._sites[name]

    def recipe_for(self, host: str) -> Recipe:
        return self.site(host).recipe

    @property
    def providers_in_use(self) -> set[str]:
        table = self.dataset
        optional = {table.fallback, table.ocr, table.scope.via if table.scope else None}
        needed = (self.site(host).providers for host in ("", *self.dataset.sites))
        return {name for name in ("context-dev", "nstproxy") if name in optional}.union(*needed)

    def with_learned(
        self, learned: dict[str, Rules], columns: dict[str, dict[str, str]] | None = None
    ) -> "Settings":
        tables: dict[str, Any] = {name: getattr(self, name) for name in Settings.model_fields}
        tables |= {"learned": learned, "columns": self.columns if columns is None else columns}
        return Settings(**tables)

    @cached_property
    def _sites(self) -> dict[str, SiteSettings]:
        return {}

    def _site_name(self, host: str) -> str:
        """A site's table also covers its subdomains, such as www."""
        while host and host not in self.dataset.sites:
            host = host.partition(".")[2]
        return host

    def _resolve(self, host: str) -> SiteSettings:
        dataset, fetch = self.dataset, self.fetch
        site = dataset.sites.get(self._site_name(host)) or SiteTable()
        rules = _merge(dataset, self.learned.get(host) or Rules(), site)
        recipe = Recipe(**rules, record_schema=dataset.record_schema, search=dataset.search, ocr=dataset.ocr)  # type: ignore[arg-type]
        if "model" in (recipe.mapper, *(rule.mapper for rule in recipe.fields.values())):
            recipe = recipe.model_copy(update={"model": self.model})
        is_file = host == FILES
        return SiteSettings(
            recipe=recipe,
            via="direct" if is_file else site.via or dataset.via or fetch.via,
            headers=site.headers,
            send_headers_to=site.send_headers_to,
            requests_per_second=1e6 if is_file else site.requests_per_second or fetch.requests_per_second,
            connections=_FILES_AT_ONCE
            if is_file
            else site.connections_per_host or fetch.connections_per_host,
            cool_down=2 * self.retry.first_delay_seconds,
            name=self._site_name(host),
            signed_in=site.signed_in,
            login=site.login,
        )


def _merge(*layers: Rules) -> dict[str, Any]:
    """Later layers win, field by field."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for name in Rules.model_fields:
            if value := getattr(layer, name):
                merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return merged
