"""Builds the Cython extensions; everything else is in pyproject.toml."""

import os
import platform
from importlib.util import find_spec
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-adds are written out, never left to the compiler: a chain's draws
# must not depend on which copy of an inlined loop computed them.
if platform.system() == "Windows":
    FLAGS = ["/std:c++17", "/O2", "/fp:precise", "/bigobj"]
    X86_FLAGS = {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
    ALWAYS_INLINE = ("CYTHON_INLINE", "__forceinline")
else:
    FLAGS = ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden", "-ffp-contract=off"]
    FLAGS += ["-fno-math-errno", "-Wno-uninitialized"]
    X86_FLAGS = {
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx512f", "-mavx512cd", "-mavx512dq", "-mfma"],
    }
    ALWAYS_INLINE = ("CYTHON_INLINE", "inline __attribute__((always_inline))")

# The build of `./run sanitize`.
CHECKED = bool(os.environ.get("SKMCMC_CHECKED"))
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow"] if CHECKED else []
if CHECKED:
    FLAGS += [*SANITIZERS, "-fno-sanitize-recover=all", "-O2", "-g1"]
    # Python's own flags turn off assertions, and make signed overflow legal.
    FLAGS += ["-UNDEBUG", "-fno-wrapv", "-fstrict-overflow"]
    # These would keep every vector of an inlined loop in memory.
    FLAGS += ["-fno-sanitize-address-use-after-scope", "-fno-sanitize=vptr"]
BUILD = "build/checked" if CHECKED else "build"
# The spare bytes that put an array on a cache line would hide a small overrun.
ALIGNMENT = ("SKMCMC_ALIGNMENT", "1" if CHECKED else "64")

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")

NUMPY = Path(numpy.get_include())
XSIMD = Path(find_spec("pythran").origin).parent


def extension(source: Path) -> Extension:
    is_kernel = source.parent.name == "_kernels"
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        language="c++",
        include_dirs=[str(NUMPY), str(XSIMD)],
        library_dirs=[str(NUMPY.parents[1] / "random/lib"), str(NUMPY.parent / "lib")],
        libraries=["npyrandom", "npymath"],
        define_macros=[ALWAYS_INLINE, ALIGNMENT] if is_kernel else [],
        extra_compile_args=FLAGS + X86_FLAGS.get(source.stem, []),
        extra_link_args=SANITIZERS,
    )


if __name__ == "__main__":  # cythonize's worker processes may import this file
    sources = sorted(Path("skmcmc").rglob("*.pyx"))
    setup(
        ext_modules=cythonize(
            [
                extension(path)
                for path in sources
                if IS_X86 or path.stem not in X86_FLAGS
            ],
            build_dir=f"{BUILD}/cython",
            nthreads=os.cpu_count(),
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECKED,
                "wraparound": False,
                "initializedcheck": CHECKED,
                "cdivision": True,
                "auto_pickle": False,
            },
        ),
        options={"build": {"build_base": BUILD, "parallel": os.cpu_count()}},
    )
