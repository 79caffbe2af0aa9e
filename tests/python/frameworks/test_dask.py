"""Dask arrays, in this process and on a cluster of two."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
import verla
from distributed import Client, LocalCluster, Nanny
from support import assert_close, assert_eigensystem, assert_factors, gaussian, hermitian


def computed(results):
    """Each as it was declared to be."""
    arrays = dask.compute(*results)
    assert [(x.shape, x.dtype) for x in arrays] == [(x.shape, x.dtype) for x in results]
    return arrays


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, worker_class=Nanny
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected


def test_a_subset_goes_by_index_alone():
    a = hermitian((4, 6, 6))
    lazy = da.from_array(a, chunks=(2, 3, 6))
    w, v = computed(verla.eigh(lazy, subset_by_index=[1, 3]))
    assert_eigensystem(a, w, v, 3)
    assert_close(w, np.linalg.eigvalsh(a)[:, 1:4])
    with pytest.raises(ValueError, match="use subset_by_index"):
        verla.eigvalsh(lazy[0], subset_by_value=[0, 1])


def test_nothing_runs_until_it_is_computed():
    def refuse():
        raise AssertionError("it ran")

    a = da.concatenate([da.from_delayed(dask.delayed(refuse)(), (2, 3, 3), float)] * 2)
    results = [*verla.eigh(a), *verla.qr(a), *verla.lstsq(a, a), *verla.qr(a.reshape(12, 3))]
    assert all(isinstance(x, da.Array) for x in results)
    assert results[0].chunks == ((2, 2), (3,))


@pytest.mark.parametrize("chunks", [(2, 3, -1, -1), (3, 1, 2, 4)], ids=str)
def test_a_batch_has_the_bits_that_it_has_in_memory(dtype, chunks):
    a = hermitian((3, 4, 5, 5), dtype)
    for routine in (
        verla.eigh,
        verla.qr,
        lambda a: [verla.eigvalsh(a, "U"), verla.qr(a[..., :3], "r")],
        lambda a: verla.qr(a[..., :3], "complete"),
        lambda a: verla.lstsq(a[..., :3], a[0, 0]),
        lambda a: verla.lstsq(a[..., :3], a[..., 4]),
        lambda a: [*verla.eigh_ex(a).report, *verla.qr_ex(a).report],
        lambda a: verla.eigh(a[0, 0]),
    ):
        for got, expected in zip(computed(routine(da.from_array(a, chunks))), routine(a), strict=True):
            np.testing.assert_array_equal(got, expected)


def test_results_of_different_options_do_not_share_their_tasks():
    a = da.from_array(np.array([[[0, 1], [2, 0]]]))
    lower, upper = computed([verla.eigvalsh(a, "L"), verla.eigvalsh(a, "U")])
    assert_close(lower, [[-2, 2]])
    assert_close(upper, [[-1, 1]])


@pytest.mark.parametrize("chunks", [(50, -1), (13, 4), ((3, 0, 1, 196), -1)], ids=str)
def test_tsqr_in_any_chunks(dtype, chunks):
    a, b = gaussian((200, 6), dtype), gaussian((200, 2), dtype, seed=1)
    tall = da.from_array(a, chunks)
    result = verla.qr(tall)
    q, r = computed(result)
    assert_factors(a, q, r)
    assert_close(abs(verla.qr(tall, "r").compute()), abs(r))
    for sides in (b, b[:, 0]):
        for got, expected in zip(computed(verla.lstsq(tall, sides)), verla.lstsq(a, sides), strict=True):
            assert_close(np.asarray(got, dtype), expected)


def test_tall_least_squares_finds_the_rank():
    a = gaussian((3000, 2)) @ gaussian((2, 5), seed=1)
    x, _, rank, _ = computed(verla.lstsq(da.from_array(a, (100, 5)), a[:, 0]))
    assert rank == 2
    assert_close(x, np.linalg.pinv(a, 1e-10) @ a[:, 0])


def test_many_rows_neither_hide_a_column_nor_invent_one():
    i = np.arange(2_100_000)
    years = np.stack([np.ones(550_000), 2020 + i[:550_000] % 5], axis=1).astype("float32")
    x, _, rank, _ = computed(verla.lstsq(da.from_array(years, (200_000, 2)), 3 * (years[:, 1] - 2022)))
    assert (rank, x.tolist()) == (2, pytest.approx([-6066, 3], rel=1e-2))
    dummies = np.stack([i % 3 == 0, i % 3 == 1, i % 3 == 2, i >= 0], axis=1).astype("float32")
    x, _, rank, _ = computed(verla.lstsq(da.from_array(dummies, (800_000, 4)), (1 + 4 * (i % 3)).astype("float32")))
    assert (rank, x.tolist()) == (3, pytest.approx([-2.75, 1.25, 5.25, 3.75], rel=1e-3))


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize("weight", [1e6, 1e15])
def test_tall_least_squares_keeps_light_rows(weight, repeats):
    a = np.tile(np.array([[1, 0], [weight, weight], [0, 1]], "float32"), (repeats, 1))
    b = np.tile(np.array([1, 0, -1], "float32"), repeats)
    x, _, rank, _ = computed(verla.lstsq(da.from_array(a, (2 * repeats, 2)), b))
    assert (rank, x.tolist()) == (2, pytest.approx([1, -1], rel=1e-5))


@pytest.mark.parametrize(("rows", "origin"), [(4, 1.7e9), (200, 1.7e12)])
def test_tall_least_squares_fits_unix_times(rows, origin):
    t, d = origin + 100 * np.arange(rows), np.resize([3.0, 1, 4, 2], rows)
    a = np.stack([t, t + d, d, np.ones(rows)], axis=1)
    x, _, rank, _ = computed(verla.lstsq(da.from_array(np.tile(a, (2, 1)), (rows, 4)), np.tile(np.arange(rows), 2)))
    assert (rank, x.tolist()) == (3, pytest.approx([1 / 150, 1 / 300, -1 / 300, -origin / 100], rel=1e-14 * origin))


def test_what_dask_cannot_do_is_said():
    tall = da.ones((9, 2), chunks=3)
    with pytest.raises(ValueError, match="complete"):
        verla.qr(tall, "complete")
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        verla.qr(tall[tall[:, 0] > 0])
    with pytest.raises(TypeError, match="got a Dask array"):
        verla.blas.nrm2(tall)


def test_a_cluster_solves_a_batch_and_names_a_failure_globally(client):
    a = hermitian((6, 4, 8, 8))
    assert_eigensystem(a, *computed(verla.eigh(da.from_array(a, (2, 2, 8, 8)))))
    a[5, 3, 0, 0] = np.nan
    with pytest.raises(verla.LinAlgError, match=r"matrix \(5, 3\) is non_finite_input") as raised:
        verla.eigvalsh(da.from_array(a, (2, 2, 8, 8))).compute()
    assert raised.value.indices == [(5, 3)]
    with pytest.raises(verla.LinAlgError, match=r"non_finite_input .* in rows 160 to 191"):
        verla.qr(da.from_array(a.reshape(-1, 8), (32, 8)), "r").compute()


def assert_a_killed_worker_changes_no_bit(client, victim, results, block):
    """The worker that has just made this block of the first result dies, with whatever else it holds."""
    expected = dask.compute(*results, scheduler="synchronous")

    def die_once(made, block_id):
        if block_id == block and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return made

    before = set(client.run(os.getpid).values())
    found = dask.compute(results[0].map_blocks(die_once, meta=results[0]._meta), *results[1:])
    assert int(victim.read_text()) in before - set(client.run(os.getpid).values())
    assert all(map(np.array_equal, found, expected))
    return found


def test_a_worker_killed_midway_changes_no_bit_of_a_tall_matrix(client, tmp_path):
    """R is known by then, and the worker holds reflectors that other blocks of Q still need."""
    a, b = gaussian((4000, 8)), gaussian((4000,), seed=1)
    tall = da.from_array(a, (250, 8))
    results = [*verla.qr(tall), verla.lstsq(tall, b).solution, *verla.svd(tall, full_matrices=False)]
    assert_factors(a, *assert_a_killed_worker_changes_no_bit(client, tmp_path / "victim", results, (5, 0))[:2])


def test_a_worker_killed_midway_changes_no_bit_of_a_batch(client, tmp_path):
    a = hermitian((24, 40, 40))
    lazy = da.from_array(a, (2, 40, 40))
    definite = da.from_array(a @ a + np.eye(40), (2, 40, 40))
    results = [*verla.eigh(lazy), *verla.eigh(lazy, definite), *verla.svd(lazy), verla.cholesky(definite)]
    results += [verla.solve(definite, lazy), verla.sqrtmh(definite)]
    assert_eigensystem(a, *assert_a_killed_worker_changes_no_bit(client, tmp_path / "victim", results, (5, 0))[:2])


def test_numpys_signatures_stay_lazy():
    a, tall = hermitian((4, 3, 3), "complex128"), gaussian((8, 3))
    lower = np.tril(a)
    for name, arrays, options in [
        ("eigvalsh", [lower], {}),
        ("pinv", [lower], {"hermitian": True, "rcond": [0.01, 0.5, 0.01, 0.9]}),
        ("matrix_rank", [a], {"tol": [0, 1, 2, 3]}),
        ("tensorinv", [gaussian((2, 2, 4))], {}),
        ("tensorsolve", [gaussian((2, 2, 4)), tall[:2, :2]], {}),
        ("lstsq", [tall, tall[:, 0] ** 2], {}),
    ]:
        found = getattr(verla.linalg, name)(*[da.from_array(x, chunks=2) for x in arrays], **options)
        expected = getattr(np.linalg, name)(*arrays, **options)
        for x, y in zip(*[each if name == "lstsq" else [each] for each in (found, expected)], strict=True):
            np.testing.assert_allclose(x.compute(), y, atol=1e-12)
