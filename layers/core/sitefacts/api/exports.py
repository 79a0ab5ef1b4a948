"""An export, written to a path, to S3 or to an open file."""

from os import PathLike
from pathlib import Path
from typing import BinaryIO

from sitefacts.api.arguments import AnyPath
from sitefacts.pipeline.export.destinations import replacing, staged
from sitefacts.pipeline.export.exporting import FORMATS, Export, Rows, format_for

__all__ = ["FORMATS", "Export", "Rows", "format_of", "write"]


def format_of(output: AnyPath | BinaryIO) -> str:
    return format_for(str(output) if isinstance(output, str | PathLike) else "")


def write(export: Export, output: AnyPath | BinaryIO) -> None:
    if not isinstance(output, str | PathLike):
        return export.write(output)
    if (name := str(output)).startswith("s3://"):
        from sitefacts.aws.storage.buckets import split_url, upload

        split_url(name)  # a bad address is refused before the work
        destination = staged(lambda path: upload(path, name))
    else:
        destination = replacing(Path(output).expanduser())
    with destination as file:
        return export.write(file)
