"""Dependencies run one way, in the order that docs/architecture.md gives."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHON, CPP = ROOT / "python" / "tmbpy", ROOT / "cpp"


def documented_order(heading):
    table = (ROOT / "docs" / "architecture.md").read_text().partition(f"| `{heading}` | |\n")[2].partition("\n\n")[0]
    return [name.rstrip("/") for row in table.splitlines() for name in re.findall(r"`(.*?)`", row.split("|")[1])]


def module_file(name):
    path = PYTHON.parent / name.replace(".", "/")
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


def imports(file):
    """Those inside functions too. What comes from `tmbpy` itself comes from `public`."""
    package = file.parent.relative_to(PYTHON.parent).parts
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (module_file(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(
                [*package[: len(package) + 1 - node.level] * bool(node.level), *filter(None, [node.module])]
            )
            names = [alias.name for alias in node.names if alias.name != "_core"]
            yield from (module_file(f"{base}.{name}") or module_file(base) for name in names)


def python_graph():
    top = PYTHON / "__init__.py"
    return {
        file: {PYTHON / "public.py" if used == top else used for used in imports(file) if used}
        for file in PYTHON.rglob("*.py")
        if file not in (top, PYTHON / "__main__.py")
    }


def cpp_graph():
    def includes(file):
        names = re.findall(r'(?m)^#include "(.*)"', file.read_text())
        return {
            next(path for home in (CPP, CPP / "model", file.parent) if (path := home / name).exists()) for name in names
        }

    return {file: includes(file) for file in CPP.rglob("*") if file.suffix in (".cpp", ".hpp", ".h")}


def layer(file, root, order):
    """The longest of the documented names that the file is, or is inside."""
    path = f"{file.relative_to(root).with_suffix('')}/"
    names = [name for name in order if path.startswith(f"{name}/")]
    assert names, f"the layout lacks {file}"
    return max(names, key=len)


@pytest.mark.parametrize(("root", "graph"), [(PYTHON, python_graph), (CPP, cpp_graph)], ids=["python", "cpp"])
def test_a_file_uses_only_what_the_layout_lists_before_it(root, graph):
    order, uses = documented_order(f"{root.relative_to(ROOT)}/"), graph()
    layers = {file: layer(file, root, order) for file in uses}
    assert set(layers.values()) == set(order)
    place = {file: order.index(name) for file, name in layers.items()}
    assert not [(file, used) for file in uses for used in uses[file] if place[used] > place[file]]
    graphlib.TopologicalSorter(uses).prepare()  # which raises at a cycle


def test_templates_and_the_core_share_only_the_interface_and_the_mathematics():
    def side(file):
        return file.relative_to(CPP).parts[0]

    shared = {
        side(used)
        for file, uses in cpp_graph().items()
        for used in uses
        if side(file) in ("core", "model") and side(used) != side(file)
    }
    assert shared == {"abi", "math"}
