"""Settings of the paid services. Their keys come from the environment, never from the file."""

from typing import Literal

from pydantic import Field

from sitefacts.settings.section import Section

CONTEXT_DEV = "context-dev"
NSTPROXY = "nstproxy"

Provider = Literal["context-dev", "nstproxy"]


class ContextDevSettings(Section):
    concurrency: int = Field(2, ge=1, le=500)  # the plan's requests in flight
    max_age_seconds: float = Field(0, ge=0)  # how old a cached page may be
    batch_from: int | None = Field(None, ge=1, le=10_000)  # so many waiting pages are ordered as a batch


class NstproxySettings(Section):
    concurrency: int = Field(2, ge=1, le=500)


class ProviderSettings(Section):
    credits_per_run: float | None = Field(None, ge=0)
    context_dev: ContextDevSettings = Field(default_factory=ContextDevSettings, alias="context-dev")
    nstproxy: NstproxySettings = Field(default_factory=NstproxySettings)

    @property
    def concurrency(self) -> dict[str, int]:
        """By the name of each service that charges credits."""
        return {CONTEXT_DEV: self.context_dev.concurrency, NSTPROXY: self.nstproxy.concurrency}
