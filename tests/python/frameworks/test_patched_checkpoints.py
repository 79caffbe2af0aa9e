"""Under verla.patched(), code that a backward pass runs again gets the gradient of the results that it gave."""

import contextlib
import functools

import pytest
import torch
import verla
from support import hermitian
from torch.autograd.graph import get_gradient_edge, save_on_cpu, saved_tensors_hooks
from torch.utils.checkpoint import checkpoint
from torch_support import compiled, leaf
from verla._torch import sentry, sketches
from verla._torch.stand_ins import STAND_INS, UNIQUE

REPEATING = "PyTorch may be repeating a call that Verla took"
pytestmark = pytest.mark.filterwarnings("ignore:.* is left to PyTorch")


def weighted_vectors(a):
    return (torch.linalg.eigh(a).eigenvectors * torch.arange(9.0)[:, None]).sum(0)


def run_again(function, a):
    with torch.enable_grad():
        a = a.detach().requires_grad_()
        return function(a), a


class Rerun(torch.autograd.Function):
    @staticmethod
    def forward(ctx, function, a):
        ctx.again = functools.partial(run_again, function, a)
        with torch.no_grad():
            return function(a)

    @staticmethod
    def backward(ctx, gradient):
        result, a = ctx.again()
        result.backward(gradient)
        return None, a.grad


class RerunWithSetup(Rerun):
    @staticmethod
    def forward(function, a):
        return function(a)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.again = functools.partial(run_again, *inputs)


def rerun_by_a_later_hook(function, a):
    """The second run is no part of the node that made the first."""
    result = Rerun.apply(function, a)
    node, later = result.grad_fn, result * 1

    def run_early(_gradient):
        found = node.again()
        node.again = lambda: found

    later.register_hook(run_early)
    return later


def repeating_hooks(function, a):
    """They keep no tensor, and find each by its number in a second run."""
    numbers, found = iter(range(1000)), []

    def unpack(number):
        if not found:
            with saved_tensors_hooks(lambda x: found.append(x.detach()), lambda _: None):
                run_again(function, a)
        return found[number]

    return saved_tensors_hooks(lambda _: next(numbers), unpack)


def rerun_by_hooks(function, a):
    with repeating_hooks(function, a):
        return function(a)


CHECKPOINTS = {
    "function": Rerun.apply,
    "setup_context": RerunWithSetup.apply,
    "later_hook": rerun_by_a_later_hook,
    "saved_tensor_hooks": rerun_by_hooks,
    "torch": functools.partial(checkpoint, use_reentrant=False),
    "torch_reentrant": functools.partial(checkpoint, use_reentrant=True),
}
every_checkpoint = pytest.mark.parametrize("checkpointed", CHECKPOINTS.values(), ids=CHECKPOINTS)


def in_block(function):
    def inside(a):
        with verla.patched():
            return function(a)

    return inside


def assert_right_gradient(function, block=contextlib.nullcontext, backward=torch.Tensor.backward):
    """The loss depends on no sign."""
    plain, a = leaf(hermitian((9, 9))), leaf(hermitian((9, 9)))
    sentry.runs.clear()
    weighted_vectors(plain).square().sum().backward()
    with block():
        backward(function(a).square().sum())
    torch.testing.assert_close(a.grad, plain.grad)


def straight_to_the_engine(loss):
    torch.autograd.backward([get_gradient_edge(loss)], [torch.ones_like(loss)])


def test_the_two_libraries_choose_other_signs():
    a = torch.tensor(hermitian((9, 9)))
    assert not torch.allclose(weighted_vectors(a), in_block(weighted_vectors)(a))


@every_checkpoint
def test_a_checkpoint_in_the_block(checkpointed):
    function = functools.partial(checkpointed, weighted_vectors)
    assert_right_gradient(in_block(function))
    assert_right_gradient(function, verla.patched, straight_to_the_engine)
    with pytest.warns(RuntimeWarning, match="eigh is left to PyTorch"):
        assert_right_gradient(function, verla.patched)


@every_checkpoint
def test_a_block_in_the_checkpoint_is_verlas(checkpointed):
    a, inside = leaf(hermitian((9, 9))), in_block(weighted_vectors)
    assert torch.equal(checkpointed(inside, a), inside(a))
    assert_right_gradient(functools.partial(checkpointed, inside))
    assert_right_gradient(functools.partial(checkpointed, inside), verla.patched)


@every_checkpoint
@pytest.mark.parametrize("inner", ["function", "torch"])
def test_a_block_between_two_checkpoints_is_right_or_refused(checkpointed, inner):
    between = in_block(functools.partial(CHECKPOINTS[inner], weighted_vectors))
    try:
        assert_right_gradient(functools.partial(checkpointed, between))
    except RuntimeError as error:
        if "between two checkpoints" not in str(error):
            raise


@pytest.mark.parametrize("name", ["function", "torch"])
def test_a_function_that_was_compiled_with_verla(name):
    function, a = compiled(weighted_vectors, "cpu"), leaf(hermitian((9, 9)))
    with verla.patched():
        for mode in (torch.no_grad, torch.enable_grad):
            with mode():
                torch.testing.assert_close(function(a), weighted_vectors(a))
    assert_right_gradient(functools.partial(CHECKPOINTS[name], function), verla.patched)


def test_hooks_that_repeat_the_inside_of_a_block_are_refused():
    a = leaf(hermitian((9, 9)))
    with repeating_hooks(weighted_vectors, a), verla.patched():
        result = weighted_vectors(a)
    with pytest.raises(RuntimeError, match="repeated with PyTorch what Verla computed"):
        result.sum().backward()


def test_offloading_hides_no_checkpoint():
    def offloaded(a):
        with save_on_cpu():
            vectors = torch.linalg.eigh(a).eigenvectors
        weighted = (vectors * torch.arange(9.0)[:, None]).sum(0)
        return weighted * weighted

    a, plain = leaf(hermitian((9, 9))), leaf(hermitian((9, 9)))
    offloaded(plain).sum().backward()
    with verla.patched():
        rerun_by_hooks(offloaded, a).sum().backward()
    torch.testing.assert_close(a.grad, plain.grad)


def test_what_cannot_differ_in_a_second_run_stays_verlas():
    a = leaf(hermitian((9, 9)))
    with verla.patched() as calls:
        Rerun.apply(torch.linalg.inv, a)
        Rerun.apply(torch.linalg.matrix_exp, a)
        for mode in (save_on_cpu, torch.no_grad, torch.inference_mode):
            with mode():
                weighted_vectors(a)
    assert calls == {"inv": 1, "matrix_exp": 1, "eigh": 3}


def first_run(function, a, mode):
    with verla.patched(), mode():
        result = function(a.detach())
    return result.clone().requires_grad_()


def repeat_in_a_hook(function, a, result):
    def repeat(gradient):
        with torch.enable_grad():
            function(a).backward(gradient)

    result.register_hook(repeat)
    result.square().sum().backward()


def repeat_afterwards(function, a, result):
    result.square().sum().backward()
    function(a).backward(result.grad)


every_repeat = pytest.mark.parametrize("repeat", [repeat_in_a_hook, repeat_afterwards])


def repeat_under_no_grad(function, a, result):
    """As a checkpoint does whose derivative is written by hand."""
    result.register_hook(lambda _gradient: function(a))
    result.square().sum().backward()


def refused():
    return pytest.raises(RuntimeError, match=REPEATING)


def reference_gradient():
    plain = leaf(hermitian((9, 9)))
    weighted_vectors(plain).square().sum().backward()
    return plain.grad


@every_repeat
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, torch.enable_grad])
@pytest.mark.parametrize("pytorch_has_had_it", [False, True])
def test_a_bare_checkpoint_is_refused_and_the_advice_mends_it(mode, repeat, pytorch_has_had_it):
    a, right = leaf(hermitian((9, 9))), reference_gradient()
    if not pytorch_has_had_it:
        sentry.runs.clear()
    result = first_run(weighted_vectors, a, mode)
    if pytorch_has_had_it:
        with torch.no_grad():
            weighted_vectors(a)
    with refused():
        repeat(weighted_vectors, a, result)
    assert a.grad is None

    repeat(in_block(weighted_vectors), a, first_run(weighted_vectors, a, mode))
    torch.testing.assert_close(a.grad, right)


@pytest.mark.parametrize("repeat", [repeat_in_a_hook, repeat_afterwards, repeat_under_no_grad])
def test_a_bare_checkpoint_is_refused_though_its_matrix_is_constant(repeat):
    def function(x):
        return x * weighted_vectors(torch.tensor(hermitian((9, 9))))

    x = leaf(hermitian((9, 9)))
    with refused():
        repeat(function, x, first_run(function, x, torch.no_grad))


def test_a_first_run_whose_graph_is_dropped_is_refused():
    a = leaf(hermitian((9, 9)))
    result = in_block(weighted_vectors)(a).detach().requires_grad_()
    with refused():
        repeat_in_a_hook(weighted_vectors, a, result)


@every_repeat
@pytest.mark.parametrize("how", ["compiled", "mapped", "autocast"])
def test_a_bare_checkpoint_is_refused_however_it_is_run(repeat, how):
    function = {
        "compiled": lambda: compiled(lambda a: weighted_vectors(a[0]) * 2, "cpu"),
        "mapped": lambda: torch.vmap(weighted_vectors),
        "autocast": lambda: lambda a: torch.autocast("cpu")(weighted_vectors)(a[0].float()),
    }[how]()
    a = leaf(hermitian((2, 9, 9)))
    result = first_run(function, a, torch.no_grad)
    with torch.no_grad():
        function(a)
    with refused():
        repeat(function, a, result)


def test_two_passes_in_one_block_are_refused_if_a_checkpoint_skips_the_first():
    function, a = functools.partial(CHECKPOINTS["torch"], weighted_vectors), leaf(hermitian((9, 9)))
    with verla.patched(), refused():
        with torch.no_grad():
            result = function(a).requires_grad_()
        repeat_afterwards(function, a, result)


@every_checkpoint
def test_only_the_bare_one_of_two_checkpoints_is_refused(checkpointed):
    a, other = leaf(hermitian((9, 9))), leaf(hermitian((2, 9, 9))[1])
    runs = iter(range(1000))

    def rounded_otherwise(a):
        return weighted_vectors(a * (1 + 0.004 * next(runs)))

    with verla.patched():
        loss = checkpointed(rounded_otherwise, a).sum()
    result = first_run(rounded_otherwise, other, torch.no_grad)
    loss.backward()
    with refused():
        repeat_in_a_hook(rounded_otherwise, other, result)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_matrix_is_known_again_unless_it_has_changed_by_more_than_rounding(scale):
    a = leaf(hermitian((9, 9))).float() * scale
    first_run(weighted_vectors, a, torch.no_grad)
    weighted_vectors(a * 1.1)
    with refused():
        weighted_vectors(a * 1.004)
    with refused():
        weighted_vectors(a * 1.000001)


@every_repeat
@pytest.mark.parametrize("order", [3, 9])
@pytest.mark.parametrize("mode", [torch.no_grad, torch.enable_grad])
def test_a_first_run_that_has_been_forgotten_is_refused(monkeypatch, mode, order, repeat):
    monkeypatch.setattr(sketches, "MOST_CALLS", 4)
    a = leaf(hermitian((9, 9)))
    result = first_run(weighted_vectors, a, mode)
    for _ in range(4):
        first_run(lambda x: torch.linalg.eigh(x)[1], torch.eye(order, dtype=a.dtype), mode)
    with refused():
        repeat(weighted_vectors, a, result)
    assert a.grad is None


def test_a_model_that_alternates_with_an_optimizer_is_never_refused(monkeypatch):
    monkeypatch.setattr(sketches, "MOST_CALLS", 4)
    a, right = leaf(hermitian((9, 9))), reference_gradient()
    for _ in range(5):
        for _ in range(3):
            first_run(weighted_vectors, torch.eye(9, dtype=a.dtype), torch.no_grad)
        weighted_vectors(a).square().sum().backward()
    torch.testing.assert_close(a.grad, 5 * right)


CHOOSERS = [function for function, stand_in in STAND_INS.items() if stand_in.__name__ not in UNIQUE]


@pytest.mark.parametrize("differentiated", [True, False])
@pytest.mark.parametrize("function", CHOOSERS, ids=lambda function: function.__name__)
def test_every_call_that_chooses_is_watched_and_stays_pytorchs(function, differentiated):
    a = torch.tensor(hermitian((2, 9, 9)), requires_grad=differentiated)
    operands = (a, a) if function is torch.linalg.lstsq else (a,)
    options = {"driver": "gels"} if function is torch.linalg.lstsq else {}
    before = function(*operands, **options)
    with verla.patched(), torch.no_grad():
        function(*(x[0] for x in operands))
    with refused():
        function(*operands, **options)
    with torch.no_grad():
        torch.testing.assert_close(function(*operands, **options), before, rtol=0, atol=0)


UNSIGNED = {
    "eigvalsh": torch.linalg.eigvalsh,
    "svdvals": torch.linalg.svdvals,
    "nuclear_norm": lambda a: torch.linalg.matrix_norm(a, "nuc"),
    "pinv": torch.linalg.pinv,
    "hermitian_pinv": lambda a: torch.linalg.pinv(a, hermitian=True),
    "inv": torch.linalg.inv,
    "solve": lambda a: torch.linalg.solve(a, a[0]),
    "slogdet": lambda a: torch.linalg.slogdet(a)[1],
}


@pytest.mark.parametrize("function", UNSIGNED.values(), ids=UNSIGNED)
def test_what_shows_no_sign_is_not_refused(function):
    a, before = leaf(hermitian((9, 9))), leaf(hermitian((9, 9)))
    function(before).sum().backward()
    with verla.patched(), torch.no_grad():
        for chooser in (torch.linalg.eigh, torch.linalg.svd, torch.linalg.lu_factor):
            chooser(a)
    CHECKPOINTS["torch"](function, a).sum().backward()
    assert torch.equal(a.grad, before.grad)


def test_what_repeats_nothing_is_not_refused():
    a, other = leaf(hermitian((9, 9))), leaf(hermitian((2, 9, 9))[1])
    with verla.patched() as calls:
        torch.linalg.qr(a)
        torch.linalg.svd(a.detach())
        with torch.no_grad():
            torch.linalg.eigh(a)
    assert calls == {"qr": 1, "svd": 1, "eigh": 1}
    torch.linalg.qr(a).R.sum().backward()
    CHECKPOINTS["torch"](torch.linalg.qr, a).R.sum().backward()
    torch.linalg.svd(a.detach())
    torch.linalg.eigh(other).eigenvalues.sum().backward()
    with torch.no_grad():
        torch.linalg.eigh(a)
