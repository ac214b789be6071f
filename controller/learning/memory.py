"""What is worth keeping of the learnt rig, and the JSON that it is kept as. docs/formats.md describes it."""

import json
import zlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from controller.gaze.sight import check_looking
from controller.learning.model import SIZE, Array, Unknowns
from controller.learning.toolkit import MOST_TOOLS, Configuration, Toolkit
from rtcore.errors import DamagedError, InputError, check_version
from rtcore.rig import MODEL, Chain
from rtcore.structs import place_names

FORMAT, VERSION = "steadygaze learnt state", 1
LONGEST_TEXT = 8_000_000  # about twice what eight joints, full maps and every tool need
_NAMES = np.array(place_names(MODEL))


class Memory(NamedTuple):
    frame_size: tuple[int, int]
    model: Array
    covariance: Array  # over the used unknowns
    known: Array  # the gyro directions to act on, as columns
    bias: Array
    looking: Mapping[str, Any] = MappingProxyType({})  # the field maps and the shares of a shift, as plain values
    toolkit: Toolkit | None = None
    vergence: Mapping[str, Any] = MappingProxyType({})  # the bases and the policy, likewise


def _checksum(content: Any) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def _dump_estimate(values: Array, covariance: Array, known: Array) -> dict[str, Any]:
    lower = [row[: i + 1] for i, row in enumerate(covariance.tolist())]
    return {"known_gyro_directions": known.T.tolist(), "values": values.tolist(), "covariance": lower}


def dump_memory(chain: Chain, memory: Memory) -> str:
    used = Unknowns(chain).used
    content = {
        "rig": chain.identity() | {"frame_size": list(memory.frame_size)},
        "gyro_bias": memory.bias.tolist(),
        "names": _NAMES[used].tolist(),
        **_dump_estimate(memory.model[used], memory.covariance, memory.known),
        "looking": dict(memory.looking),
    }
    if memory.vergence:
        content["vergence"] = dict(memory.vergence)
    if toolkit := memory.toolkit:
        content["body"] = toolkit.body[used].tolist()
        content["configurations"] = [
            {"tool": each.number, **_dump_estimate(each.addition[used], each.covariance, each.known)}
            for each in toolkit.configurations
        ]
    return json.dumps({"format": FORMAT, "version": VERSION, "crc32": _checksum(content), "content": content})


def _content(text: str | bytes) -> Any:
    if len(text) > LONGEST_TEXT:
        raise ValueError("it is too long")
    document = json.loads(text)
    if document["format"] != FORMAT:
        raise ValueError("it is in another format")
    check_version("the learnt state", document["version"], VERSION)
    if document["crc32"] != _checksum(document["content"]):
        raise ValueError("its checksum is wrong")
    return document["content"]


def _finite(values: Any) -> Array:
    if not np.isfinite(numbers := np.array(values, float)).all():
        raise ValueError("it holds a number that is not finite")
    return numbers


def _vector(unknowns: Unknowns, values: Any, rest: Array) -> Array:
    vector = rest.copy()
    vector[unknowns.used] = _finite(values)
    return vector


def _estimate(unknowns: Unknowns, stored: Any, rest: Array) -> tuple[Array, Array, Array]:
    lower = np.zeros((len(unknowns.used),) * 2)
    lower[np.tril_indices_from(lower)] = _finite(np.concatenate(stored["covariance"]))
    np.linalg.cholesky(lower)
    known = _finite(stored["known_gyro_directions"]).reshape(-1, 3).T
    return _vector(unknowns, stored["values"], rest), lower + np.tril(lower, -1).T, known


def _toolkit(unknowns: Unknowns, content: Any) -> Toolkit | None:
    if "body" not in content:
        return None
    numbers = [int(each["tool"]) for each in content["configurations"]]
    if 0 not in numbers or len(set(numbers)) != len(numbers) or len(numbers) > MOST_TOOLS + 1:
        raise ValueError("its tools are misnumbered")
    estimates = (_estimate(unknowns, each, np.zeros(SIZE)) for each in content["configurations"])
    configurations = tuple(Configuration(number, *each) for number, each in zip(numbers, estimates, strict=True))
    return Toolkit(_vector(unknowns, content["body"], unknowns.start), configurations)


def _vergence(content: Any) -> Mapping[str, Any]:
    if stored := dict(content.get("vergence", {})):
        from controller.coding.stored import parse_learnt

        parse_learnt(stored)
    return stored


def _memory(chain: Chain, content: Any) -> Memory:
    rig, unknowns = dict(content["rig"]), Unknowns(chain)
    width, height = rig.pop("frame_size")
    if rig != chain.identity():
        raise DamagedError("the learnt state is of a rig with other joints, limits or gyro_after")
    if content["names"] != _NAMES[unknowns.used].tolist():
        raise ValueError("its names are not the model's")
    model, covariance, known = _estimate(unknowns, content, unknowns.start)
    size, bias = (int(width), int(height)), _finite(content["gyro_bias"]).reshape(3)
    check_looking(looking := dict(content.get("looking", {})))
    extras = looking, _toolkit(unknowns, content), _vergence(content)
    return Memory(size, unknowns.bounded(model), covariance, known, bias, *extras)


def parse_memory(chain: Chain, text: str | bytes) -> Memory:
    try:
        return _memory(chain, _content(text))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DamagedError(f"the learnt state is damaged: {error}") from error
