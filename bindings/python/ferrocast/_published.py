"""Lag-Llama's published form: the names, shapes and settings of its Lightning checkpoints."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._config import Settings
from ._errors import ArgumentError, FormatError

Tensors = dict[str, NDArray[np.float32]]

_CLOCK = ["second_of_minute", "minute_of_hour", "hour_of_day", "day_of_week", "day_of_month", "day_of_year"]
_SCALINGS = {"robust": "interquartile", "std": "standard", "mean": "mean", None: "none"}
_NAMED = 10


class _Link(NamedTuple):
    """Our matrices side by side are the transpose of their tensors one below the other, each of `shape`."""

    ours: list[str]
    theirs: list[str]
    shape: tuple[int, ...]


def _links(arguments: Mapping[str, Any]) -> Iterator[_Link]:
    width = arguments["n_head"] * arguments["n_embd_per_head"]
    inner = -(-(8 * width // 3) // 256) * 256
    features = len(arguments["lags_seq"]) + 2 + len(_CLOCK) * bool(arguments.get("time_feat", True))
    yield _Link(["embedding.weights"], ["model.transformer.wte.weight"], (width, features))
    yield _Link(["embedding.bias"], ["model.transformer.wte.bias"], (width,))
    for block in range(arguments["n_layer"]):
        for ours, theirs, shape in [
            (["attention_norm.gains"], ["rms_1.scale"], (width,)),
            (["queries.weights"], ["attn.q_proj.weight"], (width, width)),
            (["keys.weights", "values.weights"], ["attn.kv_proj.weight"], (2 * width, width)),
            (["attention_output.weights"], ["attn.c_proj.weight"], (width, width)),
            (["perceptron_norm.gains"], ["rms_2.scale"], (width,)),
            (["gate.weights"], ["mlp.c_fc1.weight", "mlp.c_fc2.weight"], (inner, width)),
            (["perceptron_output.weights"], ["mlp.c_proj.weight"], (width, inner)),
        ]:
            prefix = f"model.transformer.h.{block}"
            yield _Link([f"block.{block}.{name}" for name in ours], [f"{prefix}.{name}" for name in theirs], shape)
    yield _Link(["norm.gains"], ["model.transformer.ln_f.scale"], (width,))
    # GluonTS puts the degrees of freedom first, and we put them last.
    heads = [f"model.param_proj.proj.{number}" for number in (1, 2, 0)]
    yield _Link(["head.weights"], [f"{head}.weight" for head in heads], (1, width))
    yield _Link(["head.bias"], [f"{head}.bias" for head in heads], (1,))


def settings(arguments: Mapping[str, Any], options: Settings) -> Settings:
    """Translate a checkpoint's `model_kwargs`, and lay the user's options over them."""
    rotary = arguments.get("rope_scaling") or {"type": "linear", "factor": "auto"}
    if rotary["type"] != "linear":
        raise FormatError(f"the checkpoint's rope_scaling is {rotary['type']!r}, but only 'linear' is supported")
    if arguments.get("input_size", 1) != 1:
        raise FormatError(f"the checkpoint's input_size is {arguments['input_size']}, but only 1 is supported")
    scaling = _SCALINGS.get(arguments["scaling"], "none")
    # The model will take the context that it is given for the one that it was trained on.
    growth = 1 if options.get("lags", "auto") == "auto" else options["lags"] / arguments["context_length"]
    if growth > 1:
        rotary = {"factor": growth * (1 if rotary["factor"] == "auto" else rotary["factor"])}
    return {
        "lags": arguments["context_length"],
        "hidden_size": arguments["n_head"] * arguments["n_embd_per_head"],
        "attention_heads": arguments["n_head"],
        "layers": arguments["n_layer"],
        # Theirs count from a token's newest value, and ours from the one that it forecasts.
        "lag_steps": [lag + 1 for lag in arguments["lags_seq"]],
        "time_features": _CLOCK if arguments.get("time_feat", True) else [],
        "scaling": scaling,
        "normalization": "off" if scaling == "none" else "auto",
        "rotary_scaling": rotary["factor"],
        "padding": "zero",
    } | options


def model_kwargs(description: Mapping[str, Any]) -> Settings:
    """Translate a model's description, the other way."""
    deep, config = description["architecture"]["deep"], description["config"]["model"]
    body, scalings = deep["body"]["lag_llama"], {ours: theirs for theirs, ours in _SCALINGS.items()}
    for fits, need in [
        (deep["head"] == "student_t", "the `head` student_t"),
        (deep["time_features"] in (_CLOCK, []), "the default `time_features`, or none"),
        (deep["scaling"] in scalings, "the `scaling` interquartile, standard, mean or none"),
        (deep["scaling"] != "none" or config["normalization"] == "off", "`normalization` off, if it has no `scaling`"),
    ]:
        if not fits:
            raise ArgumentError(f"to take the published form, a model needs {need}")
    lags, stretch = description["lags"], config["rotary_scaling"]
    stretch = max(1.0, lags / deep["lags"]) if stretch == "auto" else float(stretch)
    return {
        "input_size": 1,
        "context_length": lags,
        "max_context_length": max(lags, 2048),
        "lags_seq": [step - 1 for step in body["lag_steps"]],
        "n_layer": body["layers"],
        "n_embd_per_head": body["hidden_size"] // body["attention_heads"],
        "n_head": body["attention_heads"],
        "scaling": scalings[deep["scaling"]],
        "num_parallel_samples": config["samples"],
        "rope_scaling": {"type": "linear", "factor": stretch} if stretch > 1 else None,
        "time_feat": bool(deep["time_features"]),
        "dropout": 0.0,
    }


def to_safetensors(state: Mapping[str, NDArray[Any]], arguments: Mapping[str, Any]) -> bytes:
    """Write their tensors under our names."""
    links = list(_links(arguments))
    _check(state, {name: link.shape for link in links for name in link.theirs})
    header, parts, end = {}, [], 0
    for link in links:
        whole = np.atleast_2d(np.concatenate([state[name] for name in link.theirs]).T)
        for name, part in zip(link.ours, np.hsplit(whole.astype("<f4"), len(link.ours)), strict=True):
            header[name] = {"dtype": "F32", "shape": part.shape, "data_offsets": [end, end + part.nbytes]}
            parts.append(part.tobytes())
            end += part.nbytes
    text = json.dumps(header).encode()
    return b"".join([struct.pack("<Q", len(text)), text, *parts])


def from_safetensors(contents: bytes, arguments: Mapping[str, Any]) -> Tensors:
    """Read our tensors under their names."""
    start = 8 + struct.unpack_from("<Q", contents)[0]
    header = json.loads(contents[8:start])

    def matrix(name: str) -> NDArray[np.float32]:
        (rows, columns), (offset, _) = header[name]["shape"], header[name]["data_offsets"]
        return np.frombuffer(contents, "<f4", rows * columns, start + offset).reshape(rows, columns)

    state: Tensors = {}
    for link in _links(arguments):
        parts = np.vsplit(np.hstack([matrix(name) for name in link.ours]).T, len(link.theirs))
        state |= {name: part.reshape(link.shape).copy() for name, part in zip(link.theirs, parts, strict=True)}
    return state


def _check(state: Mapping[str, NDArray[Any]], shapes: Mapping[str, tuple[int, ...]]) -> None:
    found = {name: state[name].shape for name in shapes if name in state}
    faults = {
        "missing": [f"`{name}`" for name in shapes if name not in state],
        "misshapen": [
            f"`{name}` is {shape}, not {shapes[name]}" for name, shape in found.items() if shape != shapes[name]
        ],
        # The rotary tables follow from the settings.
        "unexpected": [f"`{name}`" for name in state if name not in shapes and ".rotary_emb." not in name],
    }
    lists = [
        f"{how}: {', '.join(names[:_NAMED])}" + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
        for how, names in faults.items()
        if names
    ]
    if lists:
        raise FormatError(f"the checkpoint's tensors do not fit its settings; {'; '.join(lists)}")
