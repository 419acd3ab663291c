"""Imports one file and calls its functions for kernjob. `messages.rs` has the requests and replies."""

import ast
import contextlib
import faulthandler
import functools
import inspect
import json
import mmap
import os
import random
import select
import signal
import sys
import threading
import traceback
import types
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

Message = dict[str, Any]

SCALARS: dict[str, Callable[[Any], object]] = {"bool": bool, "int": int, "float": float, "text": str}
numpy_default_rng = np.random.default_rng


def seeded_default_rng(seed: Any = None) -> np.random.Generator:
    return numpy_default_rng(random.getrandbits(128) if seed is None else seed)


def reseed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(random.getrandbits(32))


def explain(error: BaseException) -> str:
    """The exception in one line, then its traceback without the frames of this file."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    headline = [type(error).__name__, *str(error).strip().splitlines()[:1]]
    text = ": ".join(headline) + "\n" + "".join(traceback.format_exception(type(error), error, frames))
    return text.rstrip().encode(errors="replace").decode()


def versions() -> dict[str, str]:
    """Those of Python and of the packages that have been imported."""
    found = {"python": sys.version.split()[0]}
    standard = getattr(sys, "stdlib_module_names", ())
    for name, module in list(sys.modules.items()):
        version = getattr(module, "__dict__", {}).get("__version__")
        if isinstance(version, str) and "." not in name and not name.startswith("_") and name not in standard:
            found[name] = version
    return found


class Module:
    def __init__(self, request: Message) -> None:
        with open(request["exchange"], "rb") as exchange:
            source = exchange.read(request["length"])
        path = os.path.abspath(request["path"])
        sys.path.insert(0, os.path.dirname(path))
        module = types.ModuleType(os.path.splitext(os.path.basename(path))[0])
        module.__file__ = path
        sys.modules.setdefault(module.__name__, module)
        reseed(0)
        exec(compile(source, request["path"], "exec", dont_inherit=True), vars(module))  # noqa: S102
        self.functions: dict[str, tuple[Callable[..., object], inspect.Signature]] = {}
        for name, value in list(vars(module).items()):
            if callable(value) and not inspect.isclass(value) and not name.startswith("_"):
                # Some functions that are written in C have no signature.
                with contextlib.suppress(TypeError, ValueError):
                    self.functions[name] = value, inspect.signature(value)

    def describe(self) -> list[Message]:
        return [
            {
                "name": name,
                "help": inspect.getdoc(function) or "",
                "parameters": [
                    (parameter.name, parameter.default is not parameter.empty)
                    for parameter in signature.parameters.values()
                    if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
                ],
            }
            for name, (function, signature) in self.functions.items()
        ]

    def invoke(self, request: Message) -> Message:
        with open(request["exchange"], "r+b") as exchange:
            # A private map: a function may change its arguments, and only then are they copied.
            memory = mmap.mmap(exchange.fileno(), 0, access=mmap.ACCESS_COPY)
        outcome, held = self.outcome(request, memory), weakref.ref(memory)
        del memory
        return {"outcome": outcome, "holds_exchange": held() is not None}

    def outcome(self, request: Message, memory: mmap.mmap) -> object:
        function, signature = self.functions[request["function"]]
        try:
            bound = signature.bind_partial()
            bound.arguments.update({name: argument(value, memory) for name, value in request["arguments"].items()})
            bound.apply_defaults()
            reseed(request["seed"])
            result = function(*bound.args, **bound.kwargs)
            if request["verifies"] and result is None and drops_its_answer(function):
                return {"failed": "it cannot fail: put `assert` or `return` before its last line's comparison"}
            return verdict(result) if request["verifies"] else store(result, request)
        except BaseException as error:  # noqa: BLE001
            rejects = request["verifies"] and isinstance(error, AssertionError)
            return {"rejected" if rejects else "failed": explain(error)}


def argument(tagged: Message, memory: mmap.mmap) -> object:
    ((kind, value),) = tagged.items()
    if kind != "array":
        return SCALARS[kind](value)
    if 0 in value["shape"]:
        return np.empty(value["shape"], value["dtype"])
    return np.ndarray(value["shape"], value["dtype"], memory, value["offset"])


@functools.cache
def drops_its_answer(function: Any) -> bool:
    """Whether a verifier ends in a comparison that nothing reads, and has no other way to fail an array."""
    try:
        (definition,) = ast.parse(inspect.getsource(function)).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return False
    if not isinstance(definition, ast.FunctionDef) or definition.decorator_list:
        return False
    for node in ast.walk(definition):
        if isinstance(node, (ast.Assert, ast.Raise, ast.Return, ast.Import, ast.ImportFrom)):
            return False
        if isinstance(node, ast.Attribute) and node.attr.startswith("assert"):
            return False
        # A helper may assert.
        if isinstance(node, ast.Name) and node.id in function.__globals__ and function.__globals__[node.id] is not np:
            return False
    last = definition.body[-1]
    answer = last.value if isinstance(last, ast.Expr) else None
    if isinstance(answer, ast.Call) and isinstance(answer.func, ast.Attribute):
        return answer.func.attr in ("allclose", "isclose", "array_equal", "array_equiv", "all", "any")
    return isinstance(answer, ast.Compare)


def verdict(result: object) -> object:
    """A verifier that returns its answer must not pass for lack of an exception."""
    if isinstance(result, (bool, np.bool_)):
        return "passed" if result else {"rejected": "it returned False"}
    if result is None:
        return "passed"
    return {"failed": f"it returned {type(result).__name__}, but a verifier returns nothing, True or False"}


def store(result: object, request: Message) -> Message:
    array = np.asarray(result)
    if array.dtype.kind not in "biuf":
        what = f"an array of {array.dtype.name}" if array.ndim else type(result).__name__
        return {"failed": f"it returned {what}, but must return an array of integers or floats"}
    dtype = "uint8" if array.dtype.kind == "b" else array.dtype.name
    with open(request["exchange"], "r+b") as exchange:
        exchange.seek(request["end"])
        exchange.write(np.ascontiguousarray(array, dtype).reshape(-1).data)
    return {"array": {"dtype": dtype, "shape": array.shape, "offset": request["end"]}}


def end_with_kernjob(socket: int) -> None:
    """A function that hangs must not outlive a kernjob that was killed."""
    hang_up = select.poll()
    hang_up.register(socket, select.POLLHUP)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    socket = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=end_with_kernjob, args=[socket], daemon=True).start()
    faulthandler.enable()
    sys.dont_write_bytecode = True
    vars(np.random)["default_rng"] = seeded_default_rng
    with open(socket, "rb") as lines, open(socket, "w", buffering=1, closefd=False) as replies:
        requests = map(json.loads, lines)
        try:
            module = Module(next(requests))
        except BaseException as error:  # noqa: BLE001
            print(json.dumps({"raised": explain(error)}), file=replies)
            return
        print(json.dumps({"module": {"functions": module.describe(), "versions": versions()}}), file=replies)
        for request in requests:
            print(json.dumps(module.invoke(request)), file=replies)


main()
