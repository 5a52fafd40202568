"""Command-line options generated from the models, and the fields that they give back."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click
from pydantic import BaseModel

from fscore.errors import InputError
from fscore.schema import parse
from fscore.tables.profile import ReadOptions

Fields = dict[str, Any]
Schema = dict[str, Any]

_COMMA = re.compile(r",(?! )")
"""A comma before a space is part of a name, as in `Weight, kg`."""


class _Form(NamedTuple):
    """How a field is typed. `parse` gets every use of the option; pydantic converts its text."""

    metavar: str
    parse: Callable[[tuple[str, ...]], Any]


class FieldOption(click.Option):
    """The option for one field. Its value is None unless it is given."""

    def __init__(self, path: tuple[str, ...], schema: Schema, form: _Form) -> None:
        self.path, self.form = path, form
        flags = ["--" + "-".join(path).replace("_", "-")]
        if flags[0] in ("--algorithms", "--baselines"):
            flags.append(flags[0].removesuffix("s"))
        names = next(_alternatives(schema)).get("discriminator", {}).get("mapping", {})
        listed = f" Names: {', '.join(n for n in names if n != 'custom')}." if names else ""
        default = schema.get("default")
        shown = f"  [default: {default}]" if isinstance(default, str | int | float) else ""
        switch = schema.get("type") == "boolean"
        super().__init__(
            [*flags, "_".join(path)],
            metavar=None if switch else form.metavar,
            multiple=not switch,
            is_flag=switch or None,
            help=" ".join(schema["description"].split()) + listed + ("" if switch else shown),
        )

    def field(self, given: tuple[str, ...] | bool) -> Any:
        try:
            return given if isinstance(given, bool) else self.form.parse(given)
        except ValueError as error:
            raise click.BadParameter(f"write it as {self.metavar}.", param=self) from error


def model_options(*models: type[BaseModel], without: Collection[str] = ()) -> list[FieldOption]:
    """An option for each field, once. A nested model's fields become `--outer-inner`."""

    def walk(model: Schema, definitions: Schema, outer: tuple[str, ...]) -> Iterator[FieldOption]:
        for name, schema in model["properties"].items():
            kinds = list(_alternatives(schema))
            if name in without:
                continue
            nested = next((kind["$ref"] for kind in kinds if "$ref" in kind), None)
            if nested and not any(kind.get("type") == "number" for kind in kinds):
                yield from walk(definitions[nested.rpartition("/")[2]], definitions, (name,))
            else:
                yield FieldOption((*outer, name), schema, _form(kinds))

    schemas = [model.model_json_schema() for model in models]
    options = (option for schema in schemas for option in walk(schema, schema.get("$defs", {}), ()))
    return list({option.path: option for option in options}.values())


def given_fields(spec_file: Path | None, values: Mapping[str, Any]) -> Fields:
    """The spec file's fields, and over them those of the current command's options."""
    fields = _read(spec_file) if spec_file else {}
    typed: Fields = {}
    for option in click.get_current_context().command.params:
        if isinstance(option, FieldOption) and (given := values[option.name or ""]):
            *outer, name = option.path
            (typed.setdefault(outer[0], {}) if outer else typed)[name] = option.field(given)
    return fields | typed


def read_options(values: Mapping[str, Any]) -> ReadOptions:
    """For a command whose only fields are these."""
    return parse(ReadOptions, given_fields(None, values))


def take(fields: Fields, model: type[BaseModel]) -> Fields:
    """Remove, and return, the fields that belong to a model."""
    return {name: fields.pop(name) for name in model.model_fields if name in fields}


def _read(path: Path) -> Fields:
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError("bad_spec_file", f"{path} is not JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError("bad_spec_file", f"{path} must hold one JSON object of spec fields.")
    return fields


def _alternatives(schema: Schema) -> Iterator[Schema]:
    union = schema.get("anyOf") or ("discriminator" not in schema and schema.get("oneOf"))
    if not union:
        yield schema
    for each in union or []:
        yield from _alternatives(each)


def _form(kinds: list[Schema]) -> _Form:
    by_type = {kind.get("type"): kind for kind in kinds}
    if any("discriminator" in kind for kind in kinds):
        return _Form("NAME[:KEY=VALUE,...]", lambda given: _only(_named(given[-1:])))
    if "array" in by_type:
        if any("$ref" in item for item in _alternatives(by_type["array"]["items"])):
            return _Form("NAME[:KEY=VALUE,...],...", _named)
        return _Form("TEXT,...", _items)
    if "object" in by_type:
        values = _alternatives(by_type["object"]["additionalProperties"])
        if any(kind.get("type") == "array" for kind in values):
            return _Form("COLUMN=VALUE,...", _lists)
        return _Form("COLUMN=VALUE,...", lambda given: dict(map(_pair, _items(given))))
    if "number" in by_type and any("$ref" in kind for kind in kinds):
        return _Form("NUMBER|KEY=NUMBER", lambda given: _number_or_pair(given[-1]))
    if by_type.get("boolean", {}).get("const") is False:
        return _Form("TEXT|false", lambda given: given[-1].lower() != "false" and given[-1])
    first = kinds[0]
    name = str(first.get("format", first["type"])).replace("string", "text").upper()
    return _Form("|".join(first.get("enum", [name])), lambda given: given[-1])


def _items(given: tuple[str, ...]) -> list[str]:
    return [item for text in given for item in _COMMA.split(text)]


def _pair(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def _number_or_pair(text: str) -> Any:
    if text.startswith("{"):
        return json.loads(text)
    return dict([_pair(text)]) if "=" in text else text


def _lists(given: tuple[str, ...]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for column, values in map(_pair, given):
        lists.setdefault(column, []).extend(_COMMA.split(values))
    return lists


def _named(given: tuple[str, ...]) -> list[Fields]:
    """`mda:population=20,iterations=50,desfo` is two entries. An entry may also be JSON."""
    entries: list[Fields] = []
    for text in given:
        if text.startswith("{"):
            entries.append(json.loads(text))
            continue
        for entry in re.split(r",\s*(?=\w+(?:[:,]|$))", text):
            name, _, parameters = entry.partition(":")
            pairs = map(_pair, _COMMA.split(parameters)) if parameters else ()
            entries += [{"name": name, **dict(pairs)}] if entry else []
    return entries


def _only(entries: list[Fields]) -> Fields:
    [entry] = entries
    return entry
