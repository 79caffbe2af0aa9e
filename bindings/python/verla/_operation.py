"""Operations: the library's declared routines, with the options and derivatives that they have in Python."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._errors import error_class
from ._reports import WORDS
from ._rule import NO_DERIVATIVE, Rule
from ._types import REAL_PART, Array, Shape, common_batch, complex_type, is_integer, real_part, solving_type

Sizes: TypeAlias = dict[str, int]
"""The size that each letter of a routine's shapes stands for."""

Choices: TypeAlias = dict[str, Any]
"""By name: the sizes that no input has, the routine's options where they are not its fallbacks, and `seed`."""

Options: TypeAlias = tuple[Any, ...]
Finish: TypeAlias = Callable[[Sequence[Array], list[Array], bool], tuple[list[Array], Array | None]]

OPERATIONS: dict[str, "Operation"] = {}
FORMULAS: list["Formula"] = []

# The numbers of the library's enumerators.
TRIANGLES = {None: 0, "L": 1, "U": 2}
SIDES = {"left": 0, "right": 1}
FORMS = {"plain": 0, "transposed": 1, "conjugated": 2, "adjoint": 3}


class Operand(NamedTuple):
    name: str
    letters: str
    """One for each axis of a member of the batch."""
    entries: str

    def type_in(self, dtype: str) -> str:
        """In a call that is solved in `dtype`."""
        types = {"scalars": dtype, "reals": real_part(dtype), "indices": "int64", "complexes": complex_type(dtype)}
        return types[self.entries]


class Part(NamedTuple):
    """An operand of one call."""

    shape: Shape
    """With the batch."""
    dtype: str
    axes: int
    """How many belong to a member."""


def options_of(function: Callable[..., object]) -> list[inspect.Parameter]:
    """Its parameters after the first."""
    return list(inspect.signature(function).parameters.values())[1:]


def no_choices(_sizes: Sizes) -> Choices:
    return {}


class Operation:
    """Making one is all that it takes to run a routine on every framework. Its name is that of its PyTorch operator.

    Args:
        routine: The name under which the library declares it.
        choose: Takes the sizes of the inputs, and then the operation's options, each annotated as bool, int, float or
            str, or as one of them or None.
        rule: Its derivatives.
        fuller: Where the rule needs outputs that these options leave out, the options that give them, or else
            None. Of those outputs, the leading blocks are returned.
        finish: A last step over `_algebra`, which keeps shapes and types. From the inputs, the outputs and whether it
            may look at their values, it gives the outputs, and None or which members are now out of range.
    """

    def __init__(
        self,
        name: str,
        routine: str,
        choose: Callable[..., Choices] = no_choices,
        rule: Rule = NO_DERIVATIVE,
        *,
        fuller: Callable[..., Options | None] | None = None,
        finish: Finish | None = None,
    ) -> None:
        self.name, self.routine, self.choose, self.rule = name, routine, choose, rule
        self.fuller, self.finish = fuller, finish
        self.kind, inputs, outputs, self.fallbacks = _core.declaration(routine)
        self.inputs, self.outputs = [Operand(*each) for each in inputs], [Operand(*each) for each in outputs]
        self.options = options_of(choose)
        self.takes_numbers = any(option.annotation in (float, float | None) for option in self.options)
        OPERATIONS[name] = self

    def __reduce__(self) -> tuple[Callable[[str], "Operation"], tuple[str]]:
        return operation_named, (self.name,)

    def __repr__(self) -> str:
        return self.name

    def measure(self, caller: str, shapes: Sequence[Shape]) -> tuple[Shape, Sizes]:
        """The batch that the inputs broadcast to, and their sizes. A wrong shape is a LinAlgError, as in NumPy."""
        batches = []
        sizes: Sizes = {}
        for operand, shape in zip(self.inputs, shapes, strict=True):
            known, rank = dict(sizes), len(shape) - len(operand.letters)
            own = zip(operand.letters, shape[rank:], strict=True)
            if rank < 0 or any(sizes.setdefault(letter, size) != size for letter, size in own):
                expected = ", ".join(["...", *(str(known.get(letter, letter)) for letter in operand.letters)])
                raise error_class(shape)(f"{caller}: expected {operand.name} of shape ({expected}), got {tuple(shape)}")
            batches.append(shape[:rank])
        return common_batch(caller, batches), sizes

    def solving_type(self, caller: str, dtypes: Sequence[str]) -> str:
        numbers = []
        for operand, dtype in zip(self.inputs, dtypes, strict=True):
            if operand.entries == "reals" and dtype in REAL_PART:
                raise TypeError(f"{caller}: expected {operand.name} to hold real numbers, got {dtype}")
            if operand.entries != "indices":
                numbers.append(dtype)
            elif not is_integer(dtype):
                raise TypeError(f"{caller}: expected {operand.name} to hold integers, got {dtype}")
        return solving_type(caller, *numbers)


def operation_named(name: str) -> Operation:
    return OPERATIONS[name]


class Plan(NamedTuple):
    batch: Shape
    inputs: list[Part]
    outputs: list[Part]
    """Without the reports."""
    options: list[float]
    seed: int

    def reports(self) -> Part:
        return Part((*self.batch, WORDS), "int32", 1)


class Request(NamedTuple):
    """A call, but for its arrays."""

    operation: Operation
    caller: str
    """The name in messages."""
    options: Options
    check: bool
    ex: bool

    @property
    def waits(self) -> bool:
        """Whether it waits for the device, tries again what failed, and raises if that fails too."""
        return not self.ex and self.operation.kind == "checked"

    @property
    def reports(self) -> bool:
        """Whether the words of the reports follow its outputs."""
        return self.ex or self.operation.kind == "judge"

    def plan(self, shapes: Sequence[Shape], dtype: str) -> Plan:
        """For inputs of these shapes, whose sizes may be symbols, which are solved in that type."""
        operation = self.operation
        batch, sizes = operation.measure(self.caller, shapes)
        if "m" in sizes and "n" in sizes:
            sizes["k"] = min(sizes["m"], sizes["n"])
        chosen: Choices = sizes | operation.choose(sizes, *self.options)
        inputs, outputs = (
            [Part((*batch, *[chosen[x] for x in each.letters]), each.type_in(dtype), len(each.letters)) for each in own]
            for own in (operation.inputs, operation.outputs)
        )
        options = [chosen.get(name, fallback) for name, fallback in operation.fallbacks]
        return Plan(batch, inputs, outputs, options, chosen.get("seed", _core.default_seed))

    def settings(self, plan: Plan) -> _core.Settings:
        return _core.Settings(self.operation.routine, self.caller, plan.options, self.check, plan.seed)

    def validate(self, plan: Plan) -> None:
        """Raises now what the library would raise for these sizes and options, when the call is to run later."""
        members = [(*part.shape[len(plan.batch) :], 1, 1) for part in (*plan.inputs, *plan.outputs)]
        sizes = [(member[0], member[1]) for member in members]
        self.settings(plan).validate(sizes, math.prod(plan.batch), plan.inputs[0].dtype in REAL_PART)

    def for_derivative(self) -> "Request":
        options = None if self.operation.fuller is None else self.operation.fuller(*self.options)
        return self if options is None else self._replace(options=options)


class Formula:
    """A function over `_algebra` that has a derivative of its own, and so is an operator beside the routines.

    `compute` takes a list of `inputs` arrays of one batch, and then options as for `Operation`. It returns a list of
    `outputs` new arrays. With `raises`, a NaN in the first is an error, whose message is the last option.
    With `waits`, its rule may raise one.
    """

    def __init__(
        self,
        name: str,
        compute: Callable[..., list[Array]],
        inputs: int,
        outputs: int,
        rule: Rule = NO_DERIVATIVE,
        *,
        waits: bool = False,
        raises: bool = False,
    ) -> None:
        self.name, self.compute, self.rule, self.raises = name, compute, rule, raises
        self.inputs, self.outputs, self.options = inputs, outputs, options_of(compute)
        self.waits = waits or raises
        FORMULAS.append(self)

    def __repr__(self) -> str:
        return self.name


def leading_block(x: Array, part: Part) -> Array:
    return x[(..., *(slice(size) for size in part.shape[len(part.shape) - part.axes :]))] if part.axes else x
