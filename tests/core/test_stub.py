"""_core.pyi against the bindings. stubtest cannot read the signatures that pybind11 makes."""

import ast
import re
from pathlib import Path

import pytest

from panoloom import _core

SOURCE = Path(__file__).parents[2] / "python/panoloom/_core.pyi"
STUB = ast.parse(SOURCE.read_text(encoding="utf-8"))


def declared(scope):
    found = {}
    for node in scope.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            found[getattr(node, "target", None) or node.targets[0]] = node
    return {getattr(name, "id", name): node for name, node in found.items()}


def public(names):
    return {name for name in names if not name.startswith("_")} - {"kernels", "name", "value"}


def parameters(function):
    """Each name and whether it has a default. Of overloads, the last has all the parameters."""
    signature = re.findall(r"^(?:\d\. )?\w+\((.*)\) -> ", function.__doc__, re.MULTILINE)[-1]
    parts = re.split(r"(?:^|, )(\w+): ", signature)[1:]
    return [(name, " = " in rest) for name, rest in zip(parts[::2], parts[1::2], strict=True)]


SCOPES = [(_core, STUB)]
SCOPES += [(getattr(_core, c.name), c) for c in STUB.body if isinstance(c, ast.ClassDef)]


@pytest.mark.parametrize(("bound", "scope"), SCOPES, ids=[bound.__name__ for bound, _ in SCOPES])
def test_the_stub_has_the_names_and_parameters_of_the_bindings(bound, scope):
    nodes = declared(scope)
    assert public(nodes) == public(vars(bound))
    for name, node in nodes.items():
        if isinstance(node, ast.FunctionDef):
            own = [argument.arg for argument in node.args.args if argument.arg != "self"]
            real = [one for one in parameters(getattr(bound, name)) if one[0] != "self"]
            assert len(own) == len(real), name
            for ours, (theirs, _) in zip(own, real, strict=True):
                assert ours == theirs or re.fullmatch(r"arg\d", theirs), name
            if "Overloaded" not in getattr(bound, name).__doc__:
                assert len(node.args.defaults) == sum(default for _, default in real), name
        elif isinstance(node, ast.AnnAssign) and scope is not STUB:
            final = ast.unparse(node.annotation).startswith("Final[")
            assert final == (getattr(bound, name).fset is None), name
