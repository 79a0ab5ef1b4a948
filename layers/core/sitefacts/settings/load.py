"""Reading `sitefacts.toml`."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from sitefacts.domain.datasets import checked_name
from sitefacts.domain.errors import BadInput
from sitefacts.settings.dataset import DatasetTable, Settings, SharedTables
from sitefacts.settings.section import Section
from sitefacts.values.decoding import as_text

DEFAULT_PATH = Path("sitefacts.toml")
MAX_BYTES = 4 * 2**20

# What pasting and editors leave in a line, and is hard to see there.
_SLIPS = {
    "[\u00a0\u202f\u200b]": "That line has a no-break or invisible space. Type its spaces again.",
    "[=.] *[“”„‘’]": 'That line has curly quotes. Use straight ones: ".',
    r'"[^"]*\\': "Put a value with a backslash, such as a Windows path, in single quotes.",
    "\r.": "Its lines end in a carriage return alone. Save it with Unix or Windows line ends.",
}


class SettingsFile(SharedTables):
    datasets: dict[str, DatasetTable] = Field(default_factory=dict)

    def settings(self, table: DatasetTable) -> Settings:
        return Settings(**{name: getattr(self, name) for name in SharedTables.model_fields}, dataset=table)


def read_settings_file(path: Path) -> SettingsFile:
    """Schemas are still paths here."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is larger than {MAX_BYTES >> 20} MiB.")
        text = as_text(path.read_bytes())
        file = SettingsFile.model_validate(tomllib.loads(text))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.{_likely_cause(text, error)}") from error
    except ValidationError as error:
        raise BadInput("\n".join(f"{path}: {_describe(fault)}" for fault in error.errors())) from error
    except (RecursionError, ValueError) as error:
        raise BadInput(f"{path} holds a number that is too long, or values nested too deep.") from error
    for name in file.datasets:
        checked_name(name)
    return file


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    return next((f" {advice}" for pattern, advice in _SLIPS.items() if re.search(pattern, line)), "")


def _describe(fault: Any) -> str:
    key = ".".join(f'"{part}"' if "." in str(part) else str(part) for part in fault["loc"])
    if fault["type"] != "extra_forbidden":
        return f"{key}: {fault['msg'].removeprefix('Value error, ')}."
    name = str(fault["loc"][-1])
    close = difflib.get_close_matches(name.lower(), _known_keys(Section), n=1)
    if close == [name]:
        return f"unknown key {key}. It belongs in another table."
    return f"unknown key {key}." + (f" Did you mean {close[0]}?" if close else "")


def _known_keys(model: type[BaseModel]) -> set[str]:
    own = {field.alias or name for name, field in model.model_fields.items()}
    return own.union(*map(_known_keys, model.__subclasses__()))
