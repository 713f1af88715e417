import os
import warnings

from setuptools import Extension, setup

toolkit = os.environ.get("EMBER_HOME") or os.environ.get("EMBER_PATH") or "/usr/local/ember"
opt_level = int(os.environ.get("EMBER_OPT_LEVEL", "1"))

if "PARALLEL_LEVEL" in os.environ:
    warnings.warn("PARALLEL_LEVEL is now EMBER_BUILD_JOBS", DeprecationWarning, stacklevel=1)
jobs = int(os.environ.get("EMBER_BUILD_JOBS", os.environ.get("PARALLEL_LEVEL", "0")))

flags = [f"-O{opt_level}"]
if os.environ.get("EMBER_LINE_INFO"):
    flags.append("-g")

driver = Extension(
    "ember.driver",
    sources=["ember/driver.pyx", "csrc/pool.cpp"],
    include_dirs=[f"{toolkit}/include"],
    extra_compile_args=flags,
)
setup(ext_modules=[driver], options={"build_ext": {"parallel": jobs}})
