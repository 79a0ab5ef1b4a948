"""Clients of the paid services, their turns, and which addresses they may be told."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Generic, TypeVar, cast
from urllib.parse import urlsplit

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import ProviderFault, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.fetch.guard import Guard, endpoint_of, system_resolver
from sitefacts.pipeline.core.throttle import PATIENCE, provider_turn
from sitefacts.providers.api import CALL_SECONDS, Api
from sitefacts.settings.dataset import Settings
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store

A = TypeVar("A", bound=Api)

_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")


@dataclass(frozen=True)
class Account(Generic[A]):
    service: type[A]
    store: Store
    settings: Settings
    secret: Secrets

    def client(self) -> A:
        """Raises ProviderFault if the key is missing or the service's address is not a URL."""
        try:
            key = self.secret(self.service.key_variable) or ""
            return cast(A, _client(cast(Hashable, self.service), key, self._base_url))
        except BadInput as error:
            raise ProviderFault(self.service.name, "provider_misconfigured", str(error)) from error

    @contextmanager
    def turn(
        self, holder: str | None = None, seconds: float = CALL_SECONDS, *, patience: float = PATIENCE
    ) -> Iterator[A]:
        """The client, within the cap that all workers share. A fault of the account becomes Paused."""
        name, holder = self.service.name, holder or self.store.new_token()
        cap = self.settings.providers.concurrency[name]
        with provider_turn(self.store, name, cap, holder, seconds, patience=patience):
            yield self.client()

    def check_address(self, url: str) -> None:
        """Raise SourceFault for a private address or credentials, which must not leave this machine.

        So allow_networks counts only for a service that is on this machine itself.
        """
        is_here = (self._base_url or "").startswith("http") and host_of(self._base_url or "") in _THIS_MACHINE
        guard = Guard(self.settings.fetch.allow_networks if is_here else (), system_resolver)
        try:
            guard.check_name(*endpoint_of(guard.check_url(url)))
        except SourceFault as fault:
            detail = (
                f"{self.service.title} is sent only public addresses, on the usual ports and with no"
                ' credentials. Give this site via = "direct".'
            )
            raise SourceFault("address_forbidden", detail) from fault

    def address_filter(self) -> Callable[[str], bool]:
        """Whether a URL may be sent, for many URLs: each host is looked up once."""

        @cache
        def may_send(origin: str) -> bool:
            try:
                self.check_address(origin)
            except SourceFault:
                return False
            return True

        return lambda url: may_send("{}://{}/".format(*urlsplit(url)))

    @property
    def _base_url(self) -> str | None:
        return self.secret(self.service.base_url_variable) or os.environ.get(self.service.base_url_variable)


@lru_cache(maxsize=4)
def _client(service: type[Api], key: str, base_url: str | None) -> Api:
    return service(key, base_url)
