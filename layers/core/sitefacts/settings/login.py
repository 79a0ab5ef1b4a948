"""How to sign in to a site, and how to tell a signed-in page."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from sitefacts.settings.secrets import Secrets, check_references, has_reference, resolve
from sitefacts.settings.section import Section

# By a field's name.
_PASSWORD = re.compile(
    r"pass|pwd|secret|kennwort|wachtwoord|contrase|senha|haslo|(?<![a-z])(?:pw|pin|mdp)(?![a-z])",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(r"user|mail|account|customer|benutzer|kunde|^log(?:in)?$", re.IGNORECASE)


def _selector(text: str) -> str:
    import turbohtml

    turbohtml.parse("").select(text)
    return text


Selector = Annotated[str, AfterValidator(_selector)]


class Login(Section):
    url: str = Field(pattern=r"^https?://[^\s/@?#]+(?:[/?#]\S*)?$")  # of the page with the form
    fields: dict[str, str]

    @model_validator(mode="after")
    def _holds_no_password(self) -> Self:
        for value in self.fields.values():
            check_references(value)
        literal = [name for name, value in self.fields.items() if not has_reference(value)]
        if len(literal) == len(self.fields) or any(map(_PASSWORD.search, literal)):
            raise ValueError(
                'settings are saved, so write the password in fields as "${NAME}", and set NAME in the'
                " environment"
            )
        return self

    def values(self, secret: Secrets) -> dict[str, str]:
        """The fields as they are sent. Raises BadInput for a secret that is not set."""
        return {name: resolve(value, secret) for name, value in self.fields.items()}

    @property
    def secret_fields(self) -> list[str]:
        """Those that hold a secret, and do not merely name the account."""
        referring = [name for name, value in self.fields.items() if has_reference(value)]
        return [
            name for name in referring if _PASSWORD.search(name) or not _ACCOUNT.search(name)
        ] or referring

    @property
    def unclear_fields(self) -> list[str]:
        """The secret fields that are not named like a password. One such as "uid" may name the account."""
        return [name for name in self.secret_fields if not _PASSWORD.search(name)]
