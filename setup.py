"""Builds the Cython kernels. The metadata are in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# The two "no" flags change no result: they let loops with square roots and selections vectorise.
GCC_FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
# Fused multiply-adds would make ties depend on the CPU, so only kernels that decide none use them.
FUSED = {"_tiles", "_sums", "_tails", "_tally", "_descent"}
# GCC would unroll their loops of 16 lanes before it could turn each into one instruction.
SHORT_LOOPS = {"_tally", "_descent", "_rays", "_by_group", "_turns"}
CHECKED = bool(os.environ.get("DEPTHKIT_BOUNDS_CHECKS"))


def flags(source: Path) -> list[str]:
    contract = "fast" if source.stem in FUSED else "off"
    own = ["--param=max-completely-peel-times=7"] if source.stem in SHORT_LOOPS else []
    return [] if sys.platform == "win32" else [*GCC_FLAGS, f"-ffp-contract={contract}", *own]


extensions = [
    Extension(
        ".".join(source.with_suffix("").parts).removeprefix("plugins."),
        [source.as_posix()],
        extra_compile_args=flags(source),
        define_macros=[("Py_LIMITED_API", "0x030F0000")],
        py_limited_api=True,
    )
    for package in ("depthkit", "plugins/depthkit_plugins")
    for source in sorted(Path(package).rglob("*.pyx"))
]

setup(
    packages=find_packages(include=["depthkit*"])
    + find_packages("plugins", include=["depthkit_plugins*"]),
    package_dir={"depthkit": "depthkit", "depthkit_plugins": "plugins/depthkit_plugins"},
    package_data={"": ["py.typed", "*.pyi", "*.pxd", "*.pyx"]},
    exclude_package_data={"": ["*.c"]},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        include_path=[".", "plugins"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={
        "bdist_wheel": {"py_limited_api": "cp315"},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
