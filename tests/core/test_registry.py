"""Names, decorators and plugins. Plugins are real packages on the path of a fresh interpreter."""

import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import depthkit as dk


def run(folder, script, **plugins):
    for name, source in plugins.items():
        (folder / f"{name}.py").write_text("import depthkit as dk\n" + textwrap.dedent(source))
        info = folder / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[depthkit]\nplugin = {name}\n")
    command = [sys.executable, "-c", f"import sys, depthkit as dk\n{script}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def offering(name, value):
    return f"""
        @dk.hookimpl
        def depthkit_statistics():
            return {{{name!r}: lambda pattern, reference: {value}}}
    """


@pytest.mark.parametrize(
    "broken",
    [
        "raise RuntimeError('on import')",
        "@dk.hookimpl\ndef depthkit_statistics(): raise RuntimeError('in the hook')",
        "@dk.hookimpl\ndef depthkit_statistics(): return {'odd': 5}",
        "@dk.hookimpl\ndef depthkit_statistics(): return ['odd']",
        "@dk.hookimpl\ndef depthkit_statistic(): return {}",
        "def depthkit_statistics(): return {}",
    ],
)
def test_a_broken_plugin_warns_once_and_harms_nothing(tmp_path, broken):
    script = "print(dk.depth([1, 2]), dk.depth([1], statistic='good'))"
    out, err = run(tmp_path, script, a_broken=broken, b_sound=offering("good", 1))
    assert out == "[0.5 0.5] [0.5]\n"
    assert err.count("RuntimeWarning") == 1
    assert "a_broken" in err


def test_clashes_are_reported_and_both_stay_reachable(tmp_path):
    names = "halfspace", "aaa:halfspace", "twin", "ccc:twin"
    script = f"print([dk.depth(1, [1], name) for name in {names}])"
    out, err = run(
        tmp_path,
        script,
        aaa=offering("halfspace", 3),
        bbb=offering("twin", 1),
        ccc=offering("twin", 4),
    )
    assert out == "[1.0, 0.25, 0.5, 0.2]\n"
    assert "Both 'depthkit' and 'aaa'" in err
    assert "Both 'bbb' and 'ccc'" in err


def test_a_small_call_loads_no_heavy_library(tmp_path):
    heavy = {"scipy", "pandas", "statsmodels", "sklearn", "matplotlib", "rpy2", "joblib", "dask"}
    script = f"dk.depth([[0, 1], [1, 0], [1, 1]]); print({heavy} & set(sys.modules))"
    assert run(tmp_path, script) == ("set()\n", "")


def test_a_cell_may_run_again_but_not_take_a_name():
    for power in (1, 2):
        dk.register_statistic("test_power")(lambda pattern, reference, power=power: 3**power)
    assert dk.depth(0, [0], "test_power") == 0.1
    with pytest.raises(ValueError, match="taken by depthkit"):
        dk.register_statistic("halfspace")(lambda pattern, reference: 0)
    with pytest.raises(TypeError, match="Give a name"):
        dk.register_eta(np.negative)


def test_the_catalogues_are_read_only_tables():
    assert "Tukey" in repr(dk.statistics())
    assert "1/(1 + t)" in str(dk.etas())
    with pytest.raises(TypeError):
        dk.statistics()["new"] = len


def test_an_unbuilt_source_folder_says_so(tmp_path):
    shutil.copytree(
        dk.__path__[0], tmp_path / "depthkit", ignore=lambda _, n: set(n) - {"__init__.py"}
    )
    # Without site-packages, no editable install lends its kernels.
    command = [sys.executable, "-S", "-c", "import depthkit"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "pip install -e" in done.stderr


def test_annotations_that_only_a_type_checker_can_resolve():
    def statistic(pattern: Unknown, reference: Unknown, power: Unknown = 1):  # noqa: F821
        return abs(pattern.mean() - reference.mean()) ** power

    assert dk.depth([4], [1, 2, 3], statistic, power=2) == [0.2]
