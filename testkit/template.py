"""template.yaml as plain data. A short-form function such as `!Ref Table` reads as its argument."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

_PATH = Path(__file__).parents[1] / "template.yaml"


class _Loader(yaml.SafeLoader):
    pass


def _argument(loader, node):
    return node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node)


_Loader.add_multi_constructor("!", lambda loader, _, node: _argument(loader, node))


@cache
def template():
    return yaml.load(_PATH.read_text(), _Loader)


def resources(kind):
    """The properties of each, by name."""
    return {
        name: each["Properties"] for name, each in template()["Resources"].items() if each["Type"] == kind
    }


def functions():
    return resources("AWS::Serverless::Function")


class _Call(NamedTuple):
    name: str
    argument: object


class _CallLoader(yaml.SafeLoader):
    pass


_CallLoader.add_multi_constructor("!", lambda loader, name, node: _Call(name, _argument(loader, node)))


def deployed(parameters):
    """The template with these parameters and its conditions applied. A resource's id is its logical name."""
    whole = yaml.load(_PATH.read_text(), _CallLoader)
    if unknown := parameters.keys() - whole["Parameters"].keys():
        raise ValueError(f"The template has no parameter {', '.join(sorted(unknown))}.")
    values = {name: each.get("Default") for name, each in whole["Parameters"].items()} | parameters

    def holds(condition):
        return resolve(whole["Conditions"][condition])

    calls = {
        "Ref": lambda name: None if name == "AWS::NoValue" else values.get(name, name),
        "GetAtt": lambda name: name.partition(".")[0],
        "Sub": lambda text: re.sub(r"\$\{(.+?)}", lambda name: str(values.get(name[1], name[1])), text),
        "If": lambda parts: parts[1] if holds(parts[0]) else parts[2],
        "FindInMap": lambda path: whole["Mappings"][path[0]][str(path[1])][str(path[2])],
        "Join": lambda parts: parts[0].join(parts[1]),
        "Split": lambda parts: parts[1].split(parts[0]),
        "Select": lambda parts: parts[1][min(int(parts[0]), len(parts[1]) - 1)],  # an id here has no parts
        "Equals": lambda sides: str(sides[0]) == str(sides[1]),
        "Not": lambda parts: not parts[0],
        "And": all,
        "Or": any,
        "Condition": holds,
    }

    def resolve(value):
        if isinstance(value, _Call):
            return calls[value.name](resolve(value.argument))
        if isinstance(value, dict):
            return {name: resolve(each) for name, each in value.items()}
        return [resolve(each) for each in value] if isinstance(value, list) else value

    made = {
        name: each
        for name, each in whole["Resources"].items()
        if "Condition" not in each or holds(each["Condition"])
    }
    return resolve({"Globals": whole["Globals"], "Resources": made, "Outputs": whole["Outputs"]})
