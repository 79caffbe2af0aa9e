"""Derivatives of the exponential, whatever the size of the direction, and those that are refused."""

import numpy as np
import pytest
import verla
from derivative_support import FRONTS
from support import assert_close

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)


def gradient_of_corner(front, a, factor=1.0, routine=verla.expm):
    return front.read(front.at_once(front.grad(lambda x: factor * routine(x)[0, 0]))(front.make(a)))


@every_front
@pytest.mark.parametrize("factor", [1.0, 1e4, 1e-30])
def test_the_gradient_is_in_proportion_to_the_loss(front, factor):
    """PyTorch's own is not."""
    got = gradient_of_corner(front, np.array([[0, 1], [1, 0]], "float32"), factor)
    np.testing.assert_allclose(got, factor / 2 * np.array([[np.e, np.sinh(1)], [np.sinh(1), 1 / np.e]]), rtol=1e-6)


@every_front
def test_a_jordan_block_has_a_gradient(front):
    got = gradient_of_corner(front, np.array([[0.0, 6], [0, 0]]))
    assert_close(got, np.array([[1.0, 0], [3, 0]]))


@every_front
def test_a_gradient_with_too_few_digits_is_refused(front):
    a = np.array([[0, 2e5], [-2e5, 0]], "float32")
    assert verla.expm_ex(a).report.succeeded
    assert np.isnan(gradient_of_corner(front, a, routine=lambda x: verla.expm_ex(x)[0])).all()
    with pytest.raises(verla.LinAlgError, match="expm: no trustworthy derivative"):
        front.grad(lambda x: verla.expm(x)[0, 0])(front.make(a))
