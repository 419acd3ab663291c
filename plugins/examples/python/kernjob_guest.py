"""The plugin's side of plugin.wit, for the functions in functions.py."""

# componentize-py generates wit_world and componentize_py_types while it builds.
# mypy: disable-error-code="import-not-found"

import array
import inspect
import random
import sys
import traceback
from typing import Any

import functions  # noqa: F401 (importing it registers them)
from componentize_py_types import Err
from kernjob import FUNCTIONS, Array, Output, Planned, RefusedError
from wit_world.imports import host
from wit_world.imports import types as wit

SCALARS = [
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "half",
    "float",
    "double",
]
KINDS = {bool: "BOOLEAN", int: "INTEGER", float: "NUMBER", str: "TEXT", Array: "ARRAY"}
VALUES = {
    bool: wit.Value_Boolean,
    int: wit.Value_Signed,
    float: wit.Value_Real,
    str: wit.Value_Text,
}


def _declare(role: str, function: Any) -> Any:
    parameters = []
    for parameter in list(inspect.signature(function, eval_str=True).parameters.values())[1:]:
        if parameter.annotation not in KINDS:
            raise TypeError(f"{function.__name__}: annotate `{parameter.name}` as bool, int, float, str or Array")
        default = parameter.default
        default = None if default is parameter.empty else VALUES[type(default)](default)
        parameters.append(wit.Parameter(parameter.name, wit.Kind[KINDS[parameter.annotation]], default))
    return wit.Function(function.__name__, inspect.getdoc(function) or "", wit.Role[role], parameters)


DECLARED = [_declare(role, function) for role, function in FUNCTIONS]


def _widest(scalar: str) -> tuple[str, Any]:
    """The type that elements cross as, for the array module and for the host."""
    if scalar in ("half", "float", "double"):
        return "d", wit.Scalar.DOUBLE
    return ("Q", wit.Scalar.UINT64) if scalar == "ulong" else ("q", wit.Scalar.INT64)


def _array(given: Any, has_data: bool) -> Array:
    result = Array(SCALARS[given.scalar.value], given.shape)
    code, scalar = _widest(result.scalar)
    if has_data:
        result.read = lambda start, end: array.array(code, host.read(given.id, wit.Span(start, end - start), scalar))
    return result


def _run(call: Any, subject: Array | Output, has_data: bool) -> Any:
    values = [argument.value for argument in call.arguments]
    arguments = [_array(value, has_data) if isinstance(value, wit.Array) else value for value in values]
    random.seed(call.seed)
    try:
        return FUNCTIONS[call.function][1](subject, *arguments)
    except Planned:
        return None
    except RefusedError as refusal:
        raise Err(str(refusal)) from None
    except Exception as error:  # noqa: BLE001 (any other exception is the plugin's fault)
        frames = list(traceback.walk_tb(error.__traceback__))[1:]
        places = [f"\n  {frame.f_code.co_filename.rpartition('/')[2]}:{line}" for frame, line in frames]
        host.abort(f"raised {type(error).__name__}: {error}{''.join(places)}")
    finally:
        sys.stdout.flush()


class Guest:
    """The exports. No function splits, so each run is of the whole array."""

    def functions(self) -> Any:
        return DECLARED

    def describe(self, call: Any, wanted: Any) -> Any:
        scalar = None if wanted.scalar is None else SCALARS[wanted.scalar.value]
        output = Output(scalar, wanted.shape)
        if DECLARED[call.function].role != wit.Role.VERIFIER:
            _run(call, output, has_data=False)
        elif scalar is not None and wanted.shape is not None:
            _run(call, Array(scalar, wanted.shape), has_data=False)
        told = None if output.scalar is None else wit.Scalar(SCALARS.index(output.scalar))
        return wit.Description(wit.Layout(told, output.shape), 0)

    def produce(self, call: Any, output: Any, _piece: Any) -> None:
        elements: list[float] = []
        _run(
            call,
            Output(SCALARS[output.scalar.value], output.shape, elements),
            has_data=True,
        )
        code, scalar = _widest(SCALARS[output.scalar.value])
        if not all(isinstance(element, int) for element in elements):
            code, scalar = _widest("double")
        host.write(0, scalar, array.array(code, elements).tobytes())

    def verify(self, call: Any, actual: Any, _piece: Any) -> Any:
        verdict = _run(call, _array(actual, has_data=True), has_data=True)
        figures = [wit.Figure(name, float(value), wit.Merge.MAX) for name, value in verdict.figures.items()]
        return wit.Verdict(
            verdict.passed,
            verdict.message,
            verdict.indices[:16],
            len(verdict.indices),
            figures,
        )

    def conclude(self, _call: Any, _actual: Any, merged: Any) -> Any:
        return merged
