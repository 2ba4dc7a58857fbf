"""A real cluster of worker processes, on loopback."""

import os
import signal
import threading
import time

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import depthkit as dk

X, POINTS = np.split(np.random.default_rng(0).standard_normal((4300, 2)), [300])


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def notebook_statistic(log):
    """It exists only in this process, and notes each worker that receives it or scores with it."""

    @dk.register_statistic("test_notebook")
    class Slow(dk.Statistic):
        def score(self, patterns):
            time.sleep(0.0005 * len(patterns))
            (log / f"scored {os.getpid()}").touch()
            return np.abs(patterns - self.reference.rows.mean(axis=0)).sum(axis=(1, 2))

        def cost(self, size):
            return dk.Cost(0.0005)

        def __setstate__(self, state):
            vars(self).update(state)
            with open(log / f"received {os.getpid()}", "a") as file:
                file.write("x")

    return "test_notebook"


def through_joblib(points, statistic):
    with joblib.parallel_config(backend="dask"):
        return dk.depth(points, X, statistic)


def through_an_array(points, statistic):
    return dk.depth(da.from_array(points, (200, 2)), X, statistic).compute()


def test_a_built_in_on_the_cluster(client):
    points = np.tile(POINTS, (20, 1))
    assert_array_equal(through_joblib(points, "simplicial"), dk.depth(points, X, "simplicial"))


def test_a_notebooks_statistic_reaches_each_worker_once(client, tmp_path):
    found = through_joblib(POINTS, notebook_statistic(tmp_path))
    assert_array_equal(found, 1 / (1 + np.abs(POINTS - X.mean(axis=0)).sum(axis=1)))
    assert [file.read_text() for file in tmp_path.glob("received *")] == ["x", "x"]


@pytest.mark.parametrize("run", [through_joblib, through_an_array])
def test_a_worker_is_killed_midway(client, tmp_path, run):
    client.wait_for_workers(2)
    ours, killed = set(client.run(os.getpid).values()), []

    def kill_one():
        for _ in range(3000):
            time.sleep(0.01)
            if busy := ours & {int(file.name.split()[1]) for file in tmp_path.glob("scored *")}:
                killed.append(busy.pop())
                os.kill(killed[0], signal.SIGKILL)
                return

    killer = threading.Thread(target=kill_one)
    killer.start()
    found = run(POINTS, notebook_statistic(tmp_path))
    killer.join()
    assert killed
    assert_array_equal(found, 1 / (1 + np.abs(POINTS - X.mean(axis=0)).sum(axis=1)))


def test_arrays_and_frames_give_lazy_results(client):
    model, frame = (
        dk.Depth(pd.DataFrame(X, columns=["a", "b"]), eta="rank"),
        pd.DataFrame(POINTS, columns=["b", "a"]),
    )
    lazy = model(da.from_array(POINTS.reshape(40, 100, 2), (7, 30, 1)))
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy.compute(), model(POINTS.reshape(40, 100, 2)))
    pd.testing.assert_series_equal(model(dd.from_pandas(frame, 5)).compute(), model(frame))
    assert_array_equal(
        dk.depth(da.from_array(POINTS[:, 0], 500), X[:, 0]).compute(),
        dk.depth(POINTS[:, 0], X[:, 0]),
    )
    # Far more than fits in memory: only the block that is asked for is computed.
    assert model.statistic(da.zeros((10**11, 2), chunks=(10**6, 2)))[:3].shape == (3,)


def test_mistakes_show_before_any_work():
    with pytest.raises(ValueError, match="shape"):
        dk.depth(da.zeros((10, 3)), X)
    with pytest.raises(TypeError, match=r"compute\(\)"):
        dk.depth(da.zeros((10, 2)))
