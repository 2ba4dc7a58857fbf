"""dk.r as its users meet it, with the real R."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import depthkit as dk
from depthkit._runtime.adapter import to_pandas
from tests.input import test_adapter as adapter
from tests.test_manual import ROOT, code_of, run_page

rng = np.random.default_rng(0)
X, LINE = rng.standard_normal((40, 2)), rng.standard_normal(30)
KS = "function(x, y) ks.test(x, y)"


def mean_gap(pattern, reference, power=2):
    return np.linalg.norm(pattern.mean(0) - reference.mean(0)) ** power


def test_a_custom_depth_against_the_users_r_code():
    gap = "function(x, data, power) 1 / (1 + rowSums(sweep(x, 2, colMeans(data))^2)^(power / 2))"
    assert dk.r.compare(X[:5], X, mean_gap, against=gap, power=3).agrees
    wrong = dk.r.compare(X[:5], X, mean_gap, against="function(x, data) c(NA, rep(0, 4))")
    assert (wrong.agrees, wrong.max_difference, list(wrong.rows)) == (
        False,
        np.inf,
        [0, 1, 2, 3, 4],
    )
    assert "differ at 5 of 5" in str(wrong)


def test_frames_are_matched_by_name_and_names_are_never_code():
    frame = pd.DataFrame(X * [1, 9], columns=['a"); stop("pasted', "`b`"])
    result = dk.r.compare(frame.iloc[:7, ::-1], frame, "mahalanobis")
    assert result.agrees
    np.testing.assert_allclose(result.theirs, dk.depth(X[:7], X, "mahalanobis"))


def test_one_point_and_none():
    assert dk.r.compare(X[0], X).ours.shape == (1,)
    assert dk.r.compare(X[:0], X).agrees


def test_sampling_is_named_as_a_cause():
    assert "sampled" in dk.r.compare(X, X, "simplicial", exact=False, simplices=100).summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "triplet"}, "against="),
        ({"statistic": "lens", "metric": "cityblock"}, "metric"),
        ({"eta": "rank"}, "eta"),
        ({"against": "function(x, data) 1"}, "40 numbers"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        dk.r.compare(X, X, **options)


def test_an_htest_gives_its_pvalue_or_its_statistic():
    pattern, ks = LINE[:8] + 0.7, dk.r.statistic(KS)
    expected = stats.ks_2samp(pattern, LINE)
    assert dk.Depth(LINE, ks).pattern(pattern) == pytest.approx(expected.pvalue)
    raw = dk.Depth(LINE, ks, use="statistic").pattern_statistic(pattern)
    assert raw == pytest.approx(expected.statistic)


@pytest.mark.parametrize("eta", sorted(dk.etas()))
def test_every_eta(eta):
    in_r, here = dk.r.statistic(KS), stats.ks_2samp
    found, expected = (
        dk.depth(LINE[:4] + 0.01, LINE, f, eta=eta, use="statistic") for f in (in_r, here)
    )
    np.testing.assert_allclose(found, expected)


def test_options_and_projection():
    greater = dk.r.statistic("function(x, y, side) ks.test(x, y, alternative = side)$statistic")
    options = {"directions": 4, "use": "statistic"}
    found = dk.depth(X[:3] / 2, X, dk.projected(greater), side="greater", **options)
    expected = dk.depth(
        X[:3] / 2, X, dk.projected(stats.ks_2samp), alternative="greater", **options
    )
    np.testing.assert_allclose(found, expected)


def test_the_energy_test_repeats_and_leaves_rs_seed_alone():
    source = "function(x, y) energy::eqdist.etest(rbind(x, y), c(nrow(x), nrow(y)), R = 199)"
    model = dk.Depth(X, dk.r.statistic(source))
    near, far, again = model.pattern([X[:10] + 0.01, X[:10] + 2, X[:10] + 0.01])
    assert far == 1 / 200 < 0.1 < near == again
    from rpy2.rinterface import evalr

    assert not evalr("exists('.Random.seed')")[0]


@pytest.mark.parametrize(
    ("backend", "n_jobs"), [("threading", None), ("threading", 4), ("loky", 2)]
)
def test_threads_and_processes(backend, n_jobs):
    points, ks = np.linspace(-3, 3, 600), dk.r.statistic(KS)
    with joblib.parallel_config(backend=backend):
        found = dk.depth(points, LINE, ks, n_jobs=n_jobs)
    np.testing.assert_array_equal(found, dk.depth(points, LINE, ks, n_jobs=1))


def test_one_depth_from_many_threads():
    model = dk.Depth(LINE, dk.r.statistic(KS))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model, [LINE + 0.01] * 8))
    np.testing.assert_array_equal(results, [model(LINE + 0.01)] * 8)


def test_errors_and_warnings_carry_rs_message():
    with pytest.raises(dk.StatisticError, match="no good"):
        dk.depth(LINE, statistic=dk.r.statistic("function(x, y) stop('no good')"))
    with pytest.raises(dk.r.RError, match="unexpected"):
        dk.r.statistic("function(x, y) )")
    with pytest.raises(dk.r.RError, match=r"install.packages\('absent'\)"):
        dk.r.compare(X, X, against="function(x, data) absent::depth(x, data)")
    with pytest.warns(RuntimeWarning, match="careful"):
        dk.depth(0, LINE, dk.r.statistic("function(x, y) { warning('careful'); 1 }"))


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("os.environ['PATH'] = ''; os.environ.pop('R_HOME', None)", "apt-get install r-base-core"),
        ("sys.modules['rpy2'] = None", "is not installed. Run: pip install"),
        (
            "sys.path.insert(0, '.')",
            "cannot start this R (undefined symbol: R_getVar). Run: pip install",
        ),
    ],
)
def test_a_missing_part_gives_the_command_that_fixes_it(tmp_path, setup, message):
    (tmp_path / "rpy2.py").write_text("raise OSError('undefined symbol: R_getVar')")
    script = (
        f"import os, sys; {setup}; import depthkit as dk; print(dk.depth([1])); dk.r.compare([1])"
    )
    command = [sys.executable, "-P", "-c", script]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=os.environ)
    assert run.stdout == "[1.]\n"
    assert message in run.stderr.splitlines()[-1]


def test_the_manuals_page():
    assert run_page(ROOT / "docs" / "validation.md")["result"].agrees


def test_the_story_of_a_new_depth():
    report = run_page(ROOT / "docs" / "extending.md")["report"]
    assert (report.invariance, report.multimodal) == ("shift", False)
    assert report.breakdown > 0.25


def run_with_reticulate(code, folder):
    """`make validate` finds an R whose reticulate is new enough, and notes its path."""
    rscript = (Path(sys.prefix) / "reticulate").read_text().strip()
    (folder / "page.R").write_text(code)
    # The R inside this process has set variables that are its own.
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("R_", "LD_LIBRARY_PATH"))}
    environment = clean | {"RETICULATE_PYTHON": sys.executable}
    home = subprocess.check_output([rscript, "-e", "cat(R.home())"], env=clean, text=True)
    command = [sys.executable, Path(__file__).with_name("embedded.py"), home, "page.R"]
    subprocess.run(command, cwd=folder, env=environment, check=True)


def test_missing_values_through_reticulate(tmp_path):
    code = """
    dk <- reticulate::import("depthkit")
    refused <- function(call, message) {
        found <- tryCatch({ call; "no error" }, error = conditionMessage)
        if (!grepl(message, found)) stop(found)
    }
    ozone <- airquality$Ozone
    for (held in list(ozone, array(ozone), airquality[1:2], as.matrix(airquality[1:2])))
        refused(dk$depth(held), "(NaN|<NA>).* at row 4")
    stopifnot(dk$median(ozone[!is.na(ozone)]) == 31.5)
    stopifnot(identical(is.na(as.vector(dk$Curves(ozone)$values)), is.na(ozone)))

    x <- sin(1:8)
    codes <- c(1L, 2L, 1L, NA, 2L, 1L, 2L, 1L)
    for (labels in list(codes, letters[codes], factor(codes))) {
        refused(dk$k_sample_test(x, by = labels), "missing label at row 3")
        refused(dk$k_sample_test(data.frame(x, labels), by = "labels"), "missing label at row 3")
        refused(dk$learn$DDClassifier()$fit(matrix(x), labels), "missing label at row 3")
        long <- data.frame(labels, t = 1:8, x)
        refused(dk$Curves$from_long(long, "labels", "t", "x"), "missing label at row 3")
    }
    refused(dk$Curves(x, c(1:3, NA, 5:8)), "missing time, at row 3")
    refused(dk$depth(x, sample_weight = codes), "NaN at row 3")
    stopifnot(dk$k_sample_test(x, by = array(rep(c("NA", "EU"), 4)))$pvalue > 0)

    # The manual's two ways to keep a logical NA.
    refused(dk$k_sample_test(x, by = as.integer(codes > 1)), "missing label at row 3")
    options(reticulate.pandas_use_nullable_dtypes = TRUE)
    refused(dk$k_sample_test(data.frame(x, g = codes > 1), by = "g"), "missing label at row 3")
    """
    run_with_reticulate(code, tmp_path)


def r_vector(cells):
    from rpy2.robjects import FloatVector, StrVector, r

    if isinstance(cells[0], float):
        return FloatVector(cells)
    text = r("function(x) replace(x, x == 'None', NA)")(StrVector([*map(str, cells)]))
    return r[{int: "as.integer", str: "identity"}.get(type(cells[0]), "as.Date")](text)


def r_factor(cells):
    from rpy2.robjects import r

    return r["factor"](r_vector(cells)) if isinstance(cells[0], str) else r_vector(cells)


@pytest.mark.parametrize("container", [r_vector, r_factor])
@pytest.mark.parametrize("argument", adapter.ARGUMENTS)
def test_each_argument_through_rpy2(argument, container):
    adapter.check_argument(argument, container)


def test_a_mixed_table_through_rpy2():
    from rpy2.robjects import r

    in_r = r("""data.frame(
      x = c(1.5, NA, 3, 8, 2, 4), kind = factor(c("b", "a", NA, "b", "a", "b")),
      size = ordered(c("s", "l", "m", NA, "s", "l"), c("s", "m", "l")),
      day = as.Date("2020-01-01") + c(3, 1, NA, 40, 7, 7),
      yes = c(TRUE, NA, FALSE, TRUE, TRUE, FALSE)
    )""")
    frame = pd.DataFrame(
        {
            "x": [1.5, None, 3, 8, 2, 4],
            "kind": ["b", "a", None, "b", "a", "b"],
            "size": pd.Categorical(["s", "l", "m", None, "s", "l"], [*"sml"], True),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta([3, 1, None, 40, 7, 7], "D"),
            "yes": [True, None, False, True, True, False],
        }
    )
    expected = dk.depth(frame, statistic="energy")
    for points, reference in ((in_r, in_r), (in_r, frame), (frame, in_r)):
        np.testing.assert_allclose(dk.depth(points, reference, "energy"), expected)


@pytest.mark.parametrize("container", [r_vector, r_factor])
def test_a_table_through_rpy2(container):
    from rpy2.robjects import r

    adapter.check_table(lambda table: r["data.frame"](**{k: container(table[k]) for k in table}))


def test_rs_types_through_rpy2():
    from rpy2.robjects import r

    frame = r("""data.frame(
        size = ordered(c("small", NA, "large"), c("small", "medium", "large")),
        flag = c(TRUE, NA, FALSE),
        when = as.POSIXct(c("2020-01-01", NA, "2020-07-01"), tz = "Europe/Paris"),
        text = c("NA", NA, "b"),
        wait = as.difftime(c(1, NA, 2), units = "hours"))""")
    found = to_pandas(frame, "data")
    found["when"] = found["when"].astype(adapter.MIXED["when"].dtype)
    pd.testing.assert_frame_equal(found.iloc[:, :3], adapter.MIXED.drop(columns="id"))
    assert found["text"].isna().tolist() == [False, True, False]
    assert found["wait"][2] == pd.Timedelta(hours=2)
    assert len(dk.Curves(X[:3])[r("c(TRUE, FALSE, TRUE)")]) == 2


def test_calling_depthkit_from_r(tmp_path):
    saving = 'write.csv(cbind(tukey, spatial, own, groups$pvalue, X), "out.csv", row.names = FALSE)'
    run_with_reticulate(code_of(ROOT / "docs" / "from_r.md", "r") + saving, tmp_path)
    found = pd.read_csv(tmp_path / "out.csv").to_numpy()
    (tukey, spatial, own, pvalue), rows = found[:, :4].T, found[:, 4:]
    exact = dk.r.RFunction("ddalpha::depth.halfspace")(rows, rows, exact=True)
    np.testing.assert_allclose(tukey, exact)
    np.testing.assert_allclose(spatial, dk.r.RFunction("ddalpha::depth.spatial")(rows, rows))
    np.testing.assert_allclose(own, 1 / (1 + np.abs(rows - rows.mean(axis=0)).sum(axis=1)))
    assert pvalue[0] == 0.001


def test_column_names_arrive_as_data():
    name = 'é"); stop("pasted'
    frame = pd.DataFrame(X, columns=[7, name])
    gap = dk.r.statistic("function(x, y, name) abs(mean(x[, name]) - mean(y[, name]))")
    expected = 1 / (1 + np.abs(X - X.mean(axis=0)))
    np.testing.assert_allclose(dk.depth(frame.iloc[:, ::-1], frame, gap, name=name), expected[:, 1])
    against = "function(x, data) 1 / (1 + abs(x[, '7'] - mean(data[, '7'])))"
    assert dk.r.compare(frame, frame, lambda p, r: abs(p - r.mean(0))[0, 0], against=against).agrees


def test_a_chunk_goes_to_r_in_one_call(monkeypatch):
    calls, call = [], dk.r._function.call
    statistic = dk.r.statistic("function(x, y) abs(mean(x) - mean(y)) + runif(1)")
    monkeypatch.setattr(dk.r._function, "call", lambda *a: calls.append(1) or call(*a))
    points = np.linspace(-3, 3, 600)
    noise = dk.Depth(LINE, statistic).statistic(points) - np.abs(points - LINE.mean())
    assert len(calls) < 30
    assert np.ptp(noise) < 1e-12


@pytest.mark.parametrize(
    ("name", "pick"), [("ad.test", "ad[1, 3]"), ("qn.test", "qn[2]"), ("Steel.test", "st[2]")]
)
def test_results_of_ksamples(name, pick):
    expected = dk.r.RFunction(f"function(x, y) kSamples::{name}(x, y)${pick}")(LINE[:9] + 1, LINE)
    found = dk.Depth(LINE, dk.r.statistic(f"kSamples::{name}")).pattern(LINE[:9] + 1)
    assert found == pytest.approx(expected.item())


def test_goftest_gets_the_distribution():
    cvm = dk.r.statistic("goftest::cvm.test")
    expected = dk.r.RFunction("function(x) goftest::cvm.test(x, 'pnorm', mean = 0.2)")(LINE)
    assert dk.Depth(stats.norm(0.2), cvm).pattern(LINE) == pytest.approx(expected.pvalue.item())
    ours, theirs = (
        dk.Depth(LINE, f, eta_options={"resamples": 99}, eta="pvalue").pattern(X[:9, 0] + 0.5)
        for f in ("cramer_von_mises", cvm)
    )
    assert ours == theirs


def test_another_result_shows_the_wrapper_to_write():
    with pytest.raises(dk.StatisticError, match=r'f\(x, y\)\[\["size"\]\].*size, gap'):
        dk.depth(0, LINE, dk.r.statistic("function(x, y) list(size = 1, gap = 2)"))


def test_rs_own_tables():
    from rpy2.robjects import r

    speed, distance = np.array(r("cars$speed")), np.array(r("cars$dist"))
    expected = dk.depth(np.column_stack([speed, distance]))
    for same in (r("cars"), r("as.matrix(cars)")):
        np.testing.assert_array_equal(dk.depth(same), expected)
    swapped = pd.DataFrame({"dist": distance, "speed": speed})
    np.testing.assert_array_equal(dk.depth(swapped, r("cars")), expected)
    np.testing.assert_array_equal(dk.depth(r("cars$speed")), dk.depth(speed))
    assert dk.learn.DepthOutlierDetector().fit(r("cars")).feature_names_in_[1] == "dist"
    for gaps in ("as.matrix(airquality[, 1:2])", "airquality"):
        with pytest.raises(ValueError, match="NaN at row 4, column"):
            dk.depth(r(gaps))
    with pytest.raises(ValueError, match="categories in 'Species'"):
        dk.depth(r("iris"))


def test_spatial_depth_is_compared_like_with_like():
    wild = np.vstack([X, [1e4, 1e4]])
    assert dk.r.compare(wild, wild, "spatial").agrees
    with pytest.raises(ValueError, match=r"no counterpart of.*robust"):
        dk.r.compare(wild, wild, "spatial", whiten="robust")
