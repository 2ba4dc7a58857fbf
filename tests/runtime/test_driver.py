"""Chunks, threads, processes, progress and interrupts."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk

X = np.random.default_rng(0).standard_normal((400, 3))


class Worker(dk.Statistic):
    """T tells which process and thread computed it."""

    def score(self, patterns):
        time.sleep(0.01)
        return np.full(len(patterns), os.getpid()), np.full(len(patterns), threading.get_ident())

    def cost(self, size):
        return dk.Cost(0.001)


def workers(count, **options):
    scores = dk.Depth(X, Worker, **options).scorer.score(X[:count, None])
    return set(scores.varying), set(scores.key)


def test_small_jobs_skip_the_pool_and_large_ones_use_it():
    assert workers(5, n_jobs=2)[1] == workers(400, n_jobs=1)[1] == {threading.get_ident()}
    assert len(workers(400, n_jobs=2)[1]) == 2
    with joblib.parallel_config(n_jobs=3):
        assert len(workers(400)[1]) == 3
    with joblib.parallel_config(backend="loky"):
        assert os.getpid() not in workers(400, n_jobs=2)[0]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
def test_workers_change_nothing(backend):
    with joblib.parallel_config(backend=backend):
        assert_array_equal(dk.depth(X, n_jobs=2), dk.depth(X, n_jobs=1))


@pytest.mark.parametrize("backend", ["threading", "loky"])
@pytest.mark.parametrize("name", ["triplet", "random_projection", "projection", "directional"])
def test_few_queries_spread_the_reference_instead(rng, monkeypatch, backend, name):
    rows = rng.standard_normal((2500, 3))
    expected = dk.depth(X[:2], rows, name, n_jobs=1)
    monkeypatch.setattr("depthkit._runtime.driver._POOL_SECONDS", 0)
    with joblib.parallel_config(backend=backend):
        assert_allclose(dk.depth(X[:2], rows, name, n_jobs=2), expected, rtol=1e-12)


def test_a_short_step_of_a_job_shows_no_bar_of_its_own(capsys):
    dk.Depth(X[:20], "projection", progress=True).leave_one_out()
    shown = capsys.readouterr().err
    assert "projection" in shown
    assert "preparing" not in shown


def test_a_local_function_keeps_its_default_eta_in_other_processes():
    def slow_test(pattern, reference):
        time.sleep(0.001)
        return 0.0, 0.25

    with joblib.parallel_config(backend="loky"):
        assert_array_equal(dk.depth(X[:100], X, slow_test, n_jobs=2), 0.25)


def test_one_depth_serves_many_threads_and_pickles():
    model = dk.Depth(X[:100], "triplet", eta="pvalue")
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(model, [X] * 8))
    assert_array_equal(results, [pickle.loads(pickle.dumps(model))(X)] * 8)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forking_after_a_threaded_call():
    model = dk.Depth(X, n_jobs=2)
    expected = model(X)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert_array_equal(pool.submit(model, X).result(timeout=60), expected)


def test_progress(capsys):
    dk.depth(X[:9], X)
    assert capsys.readouterr().err == ""
    dk.depth(X[:9], X, progress=True)
    assert "9/9" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("statistic", "dimension"), [("halfspace", 8), ("simplicial", 6)])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_stops_every_worker_inside_a_long_query(statistic, dimension, n_jobs):
    script = f"""
import signal, time, numpy as np, depthkit as dk
signal.signal(signal.SIGINT, signal.default_int_handler)
d = {dimension}
model = dk.Depth(np.random.default_rng(0).normal(size=(300, d)), {statistic!r}, n_jobs={n_jobs})
try:
    print(flush=True)
    model(np.zeros((4, d)))
except KeyboardInterrupt:
    time.sleep(1)
    before = time.process_time()
    time.sleep(0.3)
    print("idle" if time.process_time() - before < 0.1 else "busy")
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(0.7)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "idle\n"
        finally:
            child.kill()


@pytest.mark.parametrize("statistic", ["halfspace", "simplicial"])
def test_hopeless_work_is_refused(statistic):
    wide = np.random.default_rng(0).standard_normal((5000, 14))
    with pytest.raises(ValueError, match=r"exact=False.*'spatial' or 'projection'"):
        dk.depth(wide, statistic=statistic)


class Ordered(dk.Statistic):
    """Has an order of its own for points, and a short cut for the reference's rows."""

    def score(self, patterns):
        return np.where(patterns[:, 0, 0] < 0, np.nan, patterns[:, 0, 0])

    def score_own_rows(self):
        return self.reference.rows[:, 0]

    def plan(self, points):
        return points[:, 0].argsort(), dk.Cost(1e-6)


def test_a_planned_order_is_undone():
    rows = np.array([3.0, 1, 7, 0])
    for points in (rows, rows.copy()):
        assert_array_equal(dk.depth(points, rows, Ordered), 1 / (1 + rows))
    with pytest.raises(dk.StatisticError, match="NaN for point 2"):
        dk.depth([5, 6, -1], rows, Ordered)
