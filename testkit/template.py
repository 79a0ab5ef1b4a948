"""template.yaml as plain data. A short-form function such as `!Ref Table` reads as its argument."""

from functools import cache
from pathlib import Path

import yaml


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_multi_constructor(
    "!",
    lambda loader, _, node: (
        node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node)
    ),
)


@cache
def template():
    return yaml.load((Path(__file__).parents[1] / "template.yaml").read_text(), _Loader)


def resources(kind):
    """The properties of each, by name."""
    return {
        name: each["Properties"] for name, each in template()["Resources"].items() if each["Type"] == kind
    }


def functions():
    return resources("AWS::Serverless::Function")
