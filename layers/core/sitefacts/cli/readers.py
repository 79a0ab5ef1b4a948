import click
import msgspec

from sitefacts.api import Dataset
from sitefacts.api.readers import Reader
from sitefacts.cli.options import on_dataset


@click.group("readers")
def command() -> None:
    """Say which IAM roles and users may search a dataset through a stack's endpoint.

    \b
    sitefacts readers grant arn:aws:iam::111122223333:role/helpdesk --group support --stack sitefacts-prod
    sitefacts readers list --stack sitefacts-prod
    """


@command.command("grant")
@click.argument("arn")
@click.option(
    "--group", "groups", multiple=True, metavar="NAME", help="A group that they are in. Repeatable."
)
@on_dataset
def grant(dataset: Dataset, arn: str, groups: tuple[str, ...], as_json: bool) -> None:
    """Let a role or user search, in these groups and no others."""
    _show(dataset.readers.grant(arn, groups), as_json)


@command.command("revoke")
@click.argument("arn")
@on_dataset
def revoke(dataset: Dataset, arn: str, as_json: bool) -> None:
    """Stop a role or user from searching, at once."""
    dataset.readers.revoke(arn)


@command.command("list")
@on_dataset
def list_readers(dataset: Dataset, as_json: bool) -> None:
    """List the readers and their groups."""
    for reader in dataset.readers:
        _show(reader, as_json)


def _show(reader: Reader, as_json: bool) -> None:
    click.echo(msgspec.json.encode(reader) if as_json else f"{reader.principal}  {'|'.join(reader.groups)}")
