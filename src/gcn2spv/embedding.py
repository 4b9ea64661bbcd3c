"""The Python half of the C interface. Only capi/src/translate.c calls it, with bytes and numbers."""

import struct
from dataclasses import fields, replace
from functools import partial
from typing import Any, Final, cast

from gcn2spv import pipeline
from gcn2spv.errors import Error, LimitError, MalformedError, UnsupportedError
from gcn2spv.gcn.registers import NAMES
from gcn2spv.options import FEATURES, Options
from gcn2spv.plan.packed import STAGES, pack
from gcn2spv.shader import Reader, Shader, Stage

INTERFACE_VERSION: Final = 1
_SWITCHES: Final = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}

Answer = tuple[int, object]
"""0 with a result, or a `gcn2spv_status` with an address and a message."""


def create(version: int, settings: bytes) -> Answer:
    try:
        if version != INTERFACE_VERSION:
            raise UnsupportedError(f"the library has interface version {version}, and the package {INTERFACE_VERSION}")
        return 0, partial(_translate, parse_options(settings.decode(errors="replace")))
    except Error as error:
        return _refusal(error)


def parse_options(settings: str) -> Options:
    """Words of the form `name=value`, applied in order: a preset, a field of `Options`, or a feature."""
    options = Options()
    defaults = {field.name: field.default for field in fields(Options)}
    for position, setting in enumerate(settings.split()):
        name, _, text = setting.partition("=")
        changes: dict[str, Any] = {}
        if name == "preset":
            if position:
                raise MalformedError("the preset must be the first of the options")
            options = Options.preset(text)
        elif name == "features":
            changes[name] = frozenset(filter(None, text.split(",")))
            if unknown := changes[name] - FEATURES:
                raise MalformedError(f"no feature is called {min(unknown)!r}")
        elif name in FEATURES:
            changes["features"] = options.features | {name} if _value(name, text, True) else options.features - {name}
        elif name in defaults:
            changes[name] = _value(name, text, defaults[name])
        else:
            raise MalformedError(f"no option or feature is called {name!r}")
        options = replace(options, **changes)
    return options


def _value(name: str, text: str, example: object) -> object:
    try:
        return _SWITCHES[text] if isinstance(example, bool) else int(text, 0) if isinstance(example, int) else text
    except (KeyError, ValueError):
        wanted = "on or off" if isinstance(example, bool) else "a number"
        raise MalformedError(f"option {name} needs {wanted}, not {text!r}") from None


def _translate(
    options: Options, stage: int, entry: int, user_data: bytes, registers: bytes, read: Reader, size: int, name: bytes
) -> Answer:
    shader = Shader(
        stage=cast(Stage, STAGES[stage]),
        entry=entry,
        read=read,
        registers={NAMES[number]: value for number, value in struct.iter_unpack("II", registers) if number in NAMES},
        user_data=memoryview(user_data).cast("I").tolist(),
        code_size=size or None,
        name=name.decode(errors="replace"),
    )
    try:
        result = pipeline.translate(shader, options)
    except Error as error:
        return _refusal(error)
    numbers = [struct.pack("qq", note.kind != "guess", _address(note.address)) for note in result.notes]
    texts = "\0".join([result.lane_model, result.lane_reason, *(note.text for note in result.notes), ""])
    return 0, (result.spirv, pack(result.plan), b"".join(numbers), texts.encode())


def _address(address: int | None) -> int:
    return -1 if address is None else address


def _refusal(error: Error) -> Answer:
    status = 3 if isinstance(error, LimitError) else 2 if isinstance(error, UnsupportedError) else 1
    return status, (_address(error.address), str(error))
