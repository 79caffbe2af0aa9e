"""Registers every operation and formula as an operator of PyTorch, in the namespace `verla`.

The operator of a routine takes its inputs, its options and, if it is checked, `check`. It returns the outputs and the
words of the reports, which are empty unless it is an `_ex` form or judges its inputs.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _direct
from .._algebra import type_of
from .._frameworks import untraced
from .._frameworks.for_torch import is_differentiated, is_transforming
from .._operation import FORMULAS, OPERATIONS, Formula, Operation, Part, Plan, Request, leading_block
from .differentiable import function_of

LIBRARY = torch.library.Library("verla", "FRAGMENT")
OPERATORS: dict[str, Any] = {}

SCHEMA_TYPES: dict[object, str] = {bool: "bool", int: "SymInt", float: "float", str: "str"}
SCHEMA_TYPES |= {kind | None: name + "?" for kind, name in SCHEMA_TYPES.items()}  # type: ignore[operator]
CHECK = inspect.Parameter("check", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=True, annotation=bool)

Kernel = Callable[[Sequence[Tensor], tuple[Any, ...]], Sequence[Tensor]]
"""From the tensors and the options to the results."""


def define(
    name: str,
    tensors: Sequence[str],
    options: Sequence[inspect.Parameter],
    results: int,
    *,
    waits: bool,
    run: Kernel,
    fake: Kernel,
    differentiate: Kernel,
) -> None:
    """`fake` gives empty results with the shapes and strides of the real ones."""
    arguments = [f"Tensor {tensor}" for tensor in tensors]
    for option in options:
        default = "" if option.default is option.empty else f"={option.default!r}".replace("'", '"')
        arguments.append(f"{SCHEMA_TYPES[option.annotation]} {option.name}{default}")
    tags = (torch.Tag.pt2_compliant_tag, *([torch.Tag.cudagraph_unsafe] if waits else []))
    LIBRARY.define(f"{name}({', '.join(arguments)}) -> ({', '.join(['Tensor'] * results)})", tags=tags)
    OPERATORS[name] = getattr(torch.ops.verla, name).default

    def boxed(kernel: Kernel) -> Callable[..., Any]:
        def call(*given: Any) -> Any:  # the dispatcher leaves out the last arguments if they have their defaults
            defaults = [option.default for option in options[len(given) - len(tensors) :]]
            found = kernel(given[: len(tensors)], (*given[len(tensors) :], *defaults))
            return tuple(found) if results > 1 else found[0]

        return call

    LIBRARY.impl(name, untraced(boxed(run)), "CompositeExplicitAutograd")
    torch.library.register_fake(OPERATORS[name], boxed(fake), lib=LIBRARY)
    # torch.func takes an autograd.Function only from outside its transforms, so that is where it is handed over.
    for key in ("Autograd", "FuncTorchDynamicLayerFrontMode"):
        LIBRARY.impl(name, untraced(boxed(differentiate)), key)


def listed(results: Tensor | Sequence[Tensor]) -> list[Tensor]:
    return [results] if isinstance(results, Tensor) else list(results)


def name_of(request: Request) -> str:
    return request.operation.name + ("_ex" if request.ex else "")


def call(request: Request, tensors: Sequence[Tensor]) -> list[Tensor]:
    check = [request.check] if request.operation.kind == "checked" else []
    return listed(OPERATORS[name_of(request)](*tensors, *request.options, *check))


def plan_for(request: Request, tensors: Sequence[Tensor]) -> Plan:
    dtype = request.operation.solving_type(request.caller, [type_of(x) for x in tensors])
    return request.plan([x.shape for x in tensors], dtype)


def stored(x: Tensor, axes: int) -> Tensor:
    """Matrices go by columns. Autograd forbids changing a view that an operator made."""
    if axes < 2:
        return x.contiguous()
    return x if x._base is None and x.mT.is_contiguous() else x.mT.contiguous().mT.detach()


def empty(like: Tensor, part: Part) -> Tensor:
    shape, dtype = part.shape, getattr(torch, part.dtype)
    if part.axes < 2:
        return like.new_empty(shape, dtype=dtype)
    return like.new_empty((*shape[:-2], shape[-1], shape[-2]), dtype=dtype).mT.detach()


def needs_derivative(tensors: Sequence[Tensor]) -> bool:
    return is_transforming() or any(map(is_differentiated, tensors))


def define_operation(operation: Operation, ex: bool) -> None:
    name, checked = operation.name + ("_ex" if ex else ""), operation.kind == "checked"
    typical = Request(operation, name, (), True, ex)
    function = function_of(name, operation.rule, len(operation.options), waits=typical.waits, with_words=True)

    def request_for(options: tuple[Any, ...]) -> Request:
        return Request(operation, name, options[: len(operation.options)], not checked or options[-1], ex)

    def no_words(like: Tensor, batch: Sequence[int]) -> Tensor:
        return like.new_empty((*batch, 0), dtype=torch.int32)

    def run(tensors: Sequence[Tensor], options: tuple[Any, ...]) -> list[Tensor]:
        results = _direct.run(request_for(options), tensors, None, adopted=True)
        outputs = [stored(x, len(each.letters)) for x, each in zip(results, operation.outputs, strict=False)]
        if typical.reports:
            return [*outputs, results[-1].contiguous()]
        first = outputs[0]
        return [*outputs, no_words(first, first.shape[: first.ndim - len(operation.outputs[0].letters)])]

    def fake(tensors: Sequence[Tensor], options: tuple[Any, ...]) -> list[Tensor]:
        plan, like = plan_for(request_for(options), tensors), tensors[0]
        words = empty(like, plan.reports()) if typical.reports else no_words(like, plan.batch)
        return [*(empty(like, part) for part in plan.outputs), words]

    def differentiate(tensors: Sequence[Tensor], options: tuple[Any, ...]) -> list[Tensor]:
        request, needed = request_for(options), needs_derivative(tensors)
        plan = plan_for(request, tensors)
        if needed and (fuller := request.for_derivative()) is not request:
            *outputs, words = call(fuller, tensors)
            parts = zip(outputs, plan.outputs, strict=True)
            return [*(x if x.shape == part.shape else leading_block(x, part) for x, part in parts), words]
        # The derivative of a factorization reads its input again, which the caller may change meanwhile.
        inputs = [
            x.to(getattr(torch, part.dtype), copy=needed and checked).expand(part.shape)
            for x, part in zip(tensors, plan.inputs, strict=True)
        ]
        return listed(function.apply(*inputs, *options))

    define(
        name,
        [operand.name for operand in operation.inputs],
        [*operation.options, *[CHECK] * checked],
        len(operation.outputs) + 1,
        waits=typical.waits,
        run=run,
        fake=fake,
        differentiate=differentiate,
    )


def define_formula(formula: Formula) -> None:
    function = function_of(formula.name, formula.rule, len(formula.options), waits=formula.waits, with_words=False)
    define(
        formula.name,
        [f"x{index}" for index in range(formula.inputs)],
        formula.options,
        formula.outputs,
        waits=formula.waits,
        run=lambda tensors, options: [x.detach() for x in _direct.apply(formula, tensors, options)],
        fake=lambda tensors, options: [x.detach() for x in formula.compute(tensors, *options)],
        differentiate=lambda tensors, options: listed(function.apply(*tensors, *options)),
    )


def define_all() -> None:
    for operation in OPERATIONS.values():
        define_operation(operation, ex=False)
        if operation.kind != "judge":
            define_operation(operation, ex=True)
    for formula in FORMULAS:
        define_formula(formula)


define_all()
