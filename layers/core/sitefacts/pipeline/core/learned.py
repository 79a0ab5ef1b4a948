"""The site rules that reviewers have asked to remember, and which of them a reading was made under."""

from typing import Any

from sitefacts.pipeline.core.versions import stored_extractor
from sitefacts.settings.dataset import Settings
from sitefacts.settings.rules import Rules
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store

Rule = dict[str, str]  # by name, such as {"trust.price": "text", "locale": "de"}

_TABLES = ("trust", "price_at")


def flat(rules: dict[str, Any]) -> Rule:
    entries = {f"{table}.{key}": value for table in _TABLES for key, value in rules.get(table, {}).items()}
    return entries | {name: rules[name] for name in ("locale", "currency") if rules.get(name)}


def nested(rule: Rule) -> dict[str, Any]:
    """An empty value withdraws its rule."""
    rules: dict[str, Any] = {}
    for name, value in rule.items():
        table, _, key = name.partition(".")
        if value and table in _TABLES:
            rules.setdefault(table, {})[key] = value
        elif value:
            rules[name] = value
    return rules


def rule_of(settings: Settings, host: str) -> Rule:
    return flat(settings.learned[host].model_dump()) if host in settings.learned else {}


def with_rule(settings: Settings, host: str, rule: Rule) -> Settings:
    """The settings, with this as all that is remembered for the host."""
    return settings.with_learned(settings.learned | {host: Rules.model_validate(nested(rule))})


def part_in_force(store: Store, dataset: str, extractor_version: str, rule: Rule) -> Rule:
    """As much of the rule as that version of the extractor had."""
    try:
        had = flat(stored_extractor(store, dataset, extractor_version)["recipe"])
    except Missing:
        return {}
    return {name: value for name, value in rule.items() if had.get(name) == value}
