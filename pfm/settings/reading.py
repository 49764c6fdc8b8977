"""From text that people type to checked settings."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from pfm.errors import PfmError, suggest

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 200_000


def _whole_number(value: Any) -> Any:
    """Lets a count be typed as 4e5."""
    return float(value) if isinstance(value, str) and value[:1].isdigit() and "e" in value.lower() else value


def as_typed(value: Any) -> Any:
    """For a setting without a schema: text that spells a number, true or false becomes that."""
    if isinstance(value, list):
        return [as_typed(item) for item in value]
    if isinstance(value, dict):
        return {key: as_typed(item) for key, item in value.items()}
    with suppress(ValueError):
        return json.loads(value) if isinstance(value, str) else value
    return value


Natural = Annotated[int, BeforeValidator(_whole_number), Field(ge=0, lt=2**63)]
Count = Annotated[Natural, Field(ge=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return given

    def replace(self, changes: Mapping[str, Any]) -> Self:
        return check(type(self), merge(self.model_dump(), changes))


def check[S: Settings](schema: type[S], given: Any, where: str = "") -> S:
    """Validates `given`; a refusal names the key, below `where`."""
    try:
        return schema.model_validate(given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(str(step) for step in (where, *error["loc"]) if step != "" and "[" not in str(step))
        if error["type"] == "value_error":
            reason = str(error["ctx"]["error"])
        elif error["type"] == "missing":
            reason = "this key is required."
        else:
            reason = f"{error['msg']}, got {error['input']!r}."
        raise PfmError(f"{key}: {reason}" if key else reason[0].upper() + reason[1:]) from None


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key, at any depth. A dotted key stands for nested ones."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for dotted, value in layer.items():
            key, _, rest = dotted.partition(".")
            if rest.count(".") > MAX_DEPTH:
                raise PfmError(f"The key {dotted[:40]}… nests more than {MAX_DEPTH} levels deep.")
            value = {rest: value} if rest else value
            below = merged.get(key)
            if isinstance(value, Mapping):
                value = merge(below if isinstance(below, Mapping) else {}, value)
            merged[key] = value
    return merged


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    old, new = flatten(before), flatten(after)
    return [f"{key}: {old.get(key)} → {new.get(key)}" for key in old | new if old.get(key) != new.get(key)]


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert, since YAML 1.1 misreads `1e-3`, `no` and `010`."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self.depth = 0
        self.extents: dict[yaml.Node, tuple[int, int]] = {}  # values and levels, with aliases expanded

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark, alias = self.get_mark(), self.check_event(yaml.AliasEvent)
        self.depth += 1
        node = super().compose_node(parent, index) if self.depth <= MAX_DEPTH else None
        self.depth -= 1
        if node and not alias:
            children = (
                [child for pair in node.value for child in pair] if isinstance(node, yaml.MappingNode) else node.value
            )
            below = [] if isinstance(node, yaml.ScalarNode) else [self.extents[child] for child in children]
            self.extents[node] = 1 + sum(values for values, _ in below), 1 + max((n for _, n in below), default=0)
        if node not in self.extents or self.extents[node][1] > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"settings nest more than {MAX_DEPTH} levels deep", problem_mark=mark)
        if self.extents[node][0] > MAX_VALUES:
            problem = f"there are more than {MAX_VALUES:,} values, with aliases expanded"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is repeated", problem_mark=key.start_mark)
            seen.add(str(key.value))
            key.tag = key.tag.replace(":null", ":str")
        return node


def _parse(text: str | bytes, source: object) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        invisible = error.problem_mark and "\xa0" in (error.problem_mark.buffer or "")
        hint = " The text holds a no-break space, which YAML does not take for a space." if invisible else ""
        raise PfmError(f"{source}, line {line}: {error.problem}.{hint}") from None
    except yaml.YAMLError:
        raise PfmError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise PfmError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for settings. Split the study.")
    return _parse(path.read_bytes(), path)


def read_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Reads the `KEY=VALUE` words of --set."""
    layers = []
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise PfmError(f"--set {assignment}: expected KEY=VALUE, such as training.lr=1e-3.")
        layers.append({key.strip(): _parse(value, f"--set {key}")})
    return merge(*layers)
