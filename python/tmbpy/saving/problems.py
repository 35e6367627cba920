"""A problem in a saved file: its template, its inputs, and the names and shapes of what it estimates."""

import math
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from tmbpy.compiler.template import Template
from tmbpy.inputs import Inputs
from tmbpy.layout import Block, Layout
from tmbpy.model import Model
from tmbpy.priors import Prior
from tmbpy.problem import Problem
from tmbpy.saving.archive import Part
from tmbpy.saving.values import describe_value, read_value

# Each element's label repeats its name.
_LONGEST_NAME = 2000


def describe_problem(problem: Problem) -> dict[str, Any]:
    inputs, template = problem.inputs, problem.inputs.model.template
    quantities: list[dict[str, Any]] = []
    for name, shape in problem.shapes.items():
        quantities.append({"name": name, "shape": shape})
        if block := problem.blocks.get(name):
            first = block.inputs.max(initial=-1) + 1 - block.input_count
            quantities[-1] |= {"inner": block.random, "free": np.where(block.inputs < 0, -1, block.inputs - first)}
    return {
        "template": {"name": template.source.name, "text": template.text, "headers": template.headers},
        "inputs": {
            "data": {name: describe_value(value) for name, value in inputs.data.items()},
            "parameters": inputs.parameters,
            "random": None if inputs.random is None else sorted(inputs.random),
            "map": inputs.map,
            "bounds": {name: {"lower": lower, "upper": upper} for name, (lower, upper) in inputs.bounds.items()},
            "normalize": inputs.normalize,
        },
        "quantities": quantities,
    }


def read_problem(
    document: Part,
    priors: Mapping[str, Prior] | None = None,
    reml: Set[str] = frozenset(),
    profile: Set[str] = frozenset(),
) -> Problem:
    """It is not recorded, nor its template compiled, until something needs that."""
    part = document["inputs"]
    inputs = Inputs(
        Model(_read_template(document["template"]), trusted=False),
        {name: read_value(value) for name, value in part["data"].entries().items()},
        {name: value.array() for name, value in part["parameters"].entries().items()},
        frozenset(part["random"].texts()) if part["random"].present else None,
        {name: codes.array() for name, codes in part["map"].entries().items()},
        {name: (pair["lower"].array(), pair["upper"].array()) for name, pair in part["bounds"].entries().items()},
        part["normalize"].text() if part["normalize"].present else None,
    )
    return Problem(inputs, priors, reml=reml, profile=profile, layout=_read_layout(document["quantities"]))


def _read_template(part: Part) -> Template:
    name = part["name"].text()
    part["name"].require(name == Path(name).name and name not in ("", ".."), "a file's name, without a folder")
    headers = {path: content.source() for path, content in part["headers"].entries().items()}
    return Template(Path(name), part["text"].source(), headers)


def _read_layout(part: Part) -> Layout:
    blocks: dict[str, Block] = {}
    shapes: dict[str, tuple[int, ...]] = {}
    is_inner: list[bool] = []
    for quantity in part.items():
        name, shape = quantity["name"].text(), quantity["shape"].shape()
        quantity["name"].require(name not in shapes and len(name) <= _LONGEST_NAME, "a short name of its own")
        if quantity["free"].present:
            quantity.require(len(blocks) == len(shapes), "before the ADREPORTs")
            free, inner = quantity["free"].array([math.prod(shape)], int), quantity["inner"].flag()
            count = len(np.unique(free[free >= 0]))
            quantity["free"].require(((free >= -1) & (free < count)).all(), "numbered from 0 without a gap")
            blocks[name] = Block(inner, False, count, np.where(free < 0, -1, free + len(is_inner)).astype(np.int32))
            is_inner += [inner] * count
        shapes[name] = shape
    fixed, random = (np.flatnonzero(np.equal(is_inner, inner)).astype(np.int32) for inner in (False, True))
    return Layout(blocks, shapes, fixed, random)
