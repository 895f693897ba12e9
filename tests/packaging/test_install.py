"""Installs the last commit from its git URL and from a CPack package, then deletes the sources."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from job_tools import call

ROOT = Path(__file__).resolve().parents[2]
CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer C)
if(URL)
  include(FetchContent)
  FetchContent_Declare(poisson7 GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(poisson7)
else()
  find_package(poisson7 0.1 REQUIRED)
endif()
foreach(kind poisson7 static)
  add_executable(with_${kind} ${EXAMPLE})
  target_link_libraries(with_${kind} poisson7::${kind})
endforeach()
"""
FORTRAN_CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer Fortran)
find_package(poisson7 REQUIRED)
add_executable(laplace ${poisson7_FORTRAN_MODULE} ${EXAMPLE})
target_link_libraries(laplace poisson7::poisson7)
"""


def sh(*words, cwd=None, env=None):
    return call(words, cwd, env=env, timeout=900).stdout


@pytest.fixture(scope="module")
def prefixes(tmp_path_factory):
    """One unoptimised build for the CPU serves both ways."""
    if not (ROOT / ".git").exists():
        pytest.skip("not a git clone")
    top = tmp_path_factory.mktemp("install")
    source, build = top / "source", top / "source" / "build"
    sh("git", "-c", "safe.directory=*", "clone", "--depth=1", ROOT.as_uri(), source)
    options = ["-DP7_CUDA=OFF", "-DP7_TESTS=OFF", "-DCMAKE_BUILD_TYPE=None"]
    sh("cmake", "-S", source, "-B", build, *options)
    sh("cmake", "--build", build, "--parallel", os.cpu_count())
    sh("cmake", "--install", build, "--prefix", top / "git")
    sh("cpack", cwd=build)
    (package,) = build.glob("poisson7-*.tar.gz")
    (top / "package").mkdir()
    sh("tar", "-xf", package, "--strip-components=1", "-C", top / "package")
    (source / ".git").rename(top / "clone.git")
    shutil.rmtree(source)
    return top


@pytest.fixture(params=["git", "package"])
def prefix(prefixes, request):
    return prefixes / request.param


def test_the_program_solves(prefix, tmp_path):
    report = tmp_path / "report.json"
    sh("mpiexec", "-n", 2, prefix / "bin/poisson7", "-p", 12, 11, 10, "--json", report)
    found = json.loads(report.read_text())
    assert (found["status"], found["unknowns"]) == ("converged", 1320)
    assert sh("git", "rev-parse", "HEAD", cwd=ROOT).startswith(found["build"]["commit"])


def test_manuals_and_cases_come_along(prefix):
    share = prefix / "share"
    assert ".TH" in (share / "man/man1/poisson7.1").read_text()
    completion = share / "bash-completion/completions/poisson7"
    assert "poisson7" in sh("bash", "-c", 'source "$0" && complete -p poisson7', completion)
    assert (share / "doc/poisson7/docs/building.md").is_file()
    assert any((share / "poisson7/inputs").iterdir())


def test_the_study_command_finds_its_program(prefix, tmp_path):
    study = [prefix / "bin/poisson7-study", "size", "--sizes", 4, "--repeats", 1]
    assert "index.html" in sh(*study, cwd=tmp_path, env={"P7_PROGRAM": ""})
    assert "usage" in sh(prefix / "bin/poisson7-benchmark", "--help", cwd=tmp_path)


def test_the_example_links_through_cmake(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    example = prefix / "share/poisson7/examples/recover.c"
    sh("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXAMPLE={example}", cwd=tmp_path)
    sh("cmake", "--build", tmp_path)
    assert "libpoisson7" in sh("ldd", tmp_path / "with_poisson7")
    assert "libpoisson7" not in sh("ldd", tmp_path / "with_static")
    for program in ("with_poisson7", "with_static"):
        assert "out of memory" in sh("mpiexec", "-n", 2, tmp_path / program)


def test_fetch_content_gives_the_same_targets(prefixes, tmp_path):
    """Only the example is compiled: to link it would take a second build of the library."""
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    shutil.copy(prefixes / "git/share/poisson7/examples/recover.c", tmp_path)
    commit = sh("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    source = [f"-DURL={prefixes / 'clone.git'}", f"-DTAG={commit}", "-DP7_CUDA=OFF"]
    sh("cmake", ".", "-GUnix Makefiles", *source, "-DEXAMPLE=recover.c", cwd=tmp_path)
    sh("make", "recover.c.o", cwd=tmp_path)
    for kind, library in [("poisson7", "libpoisson7.so"), ("static", "libpoisson7.a")]:
        line = (tmp_path / f"CMakeFiles/with_{kind}.dir/link.txt").read_text()
        assert library in line and "libmpi" in line


def test_the_static_library_links_through_pkg_config(prefixes, tmp_path):
    (library,) = (prefixes / "package").rglob("libpoisson7.a")
    where = {"PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
    flags = shlex.split(sh("pkg-config", "--cflags", "--libs", "--static", "poisson7", env=where))
    example = prefixes / "package/share/poisson7/examples/recover.c"
    sh("cc", example, library, "-Wl,--as-needed", *flags, "-o", tmp_path / "recover")
    assert "libpoisson7" not in sh("ldd", tmp_path / "recover")
    assert "out of memory" in sh("mpiexec", "-n", 1, tmp_path / "recover")


@pytest.mark.parametrize("compiler", ["cc", "mpicc"])
def test_the_example_links_through_pkg_config(prefix, tmp_path, compiler):
    (description,) = prefix.rglob("poisson7.pc")
    where = {"PKG_CONFIG_PATH": str(description.parent)}
    flags = shlex.split(sh("pkg-config", "--cflags", "--libs", "poisson7", env=where))
    sh(compiler, prefix / "share/poisson7/examples/recover.c", *flags, "-o", tmp_path / "recover")
    assert "out of memory" in sh("mpiexec", "-n", 1, tmp_path / "recover")


def test_an_amgx_client_links_as_the_manual_shows(prefix, tmp_path):
    amgx, example = prefix / "lib/poisson7/amgx", prefix / "share/poisson7/examples/amgx_laplace.c"
    link = [f"-L{amgx}/lib", f"-Wl,-rpath,{amgx}/lib", "-lamgxsh", "-lm"]
    sh("cc", example, f"-I{amgx}/include", *link, "-o", tmp_path / "amgx_laplace")
    assert "status 0" in sh(tmp_path / "amgx_laplace")


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_a_fortran_client_links_as_the_manual_shows(prefixes, tmp_path):
    (description,) = (prefixes / "package").rglob("poisson7.pc")
    where = {"PKG_CONFIG_PATH": str(description.parent)}
    module, libraries = (
        shlex.split(sh("pkg-config", question, "poisson7", env=where))
        for question in ("--variable=fortran_module", "--libs")
    )
    example = prefixes / "package/share/poisson7/examples/laplace.f90"
    sh("mpif90", *module, example, *libraries, "-o", "laplace", cwd=tmp_path)
    assert "13824 unknowns" in sh("mpiexec", "-n", 1, tmp_path / "laplace")


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_a_project_in_fortran_alone_finds_the_package(prefixes, tmp_path):
    prefix = prefixes / "package"
    (tmp_path / "CMakeLists.txt").write_text(FORTRAN_CONSUMER)
    example = prefix / "share/poisson7/examples/laplace.f90"
    sh("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXAMPLE={example}", cwd=tmp_path)
    sh("cmake", "--build", tmp_path)
    assert "13824 unknowns" in sh("mpiexec", "-n", 1, tmp_path / "laplace")


def test_the_installed_plug_in_loads_into_petsc(prefixes, build_folder):
    client, plugin = build_folder / "p7_petsc_client", prefixes / "package/lib/libpoisson7_petsc.so"
    if not client.exists():
        pytest.skip("the build found no PETSc")
    shown = sh(client, "-dll_append", plugin, "-solvers", "a_", "-a_pc_type", "poisson7")
    assert json.loads(shown)["residual"] < 1e-4


def test_the_shared_library_exports_its_headers_alone(prefix):
    (library,) = prefix.rglob("libpoisson7.so")
    headers = "".join(path.read_text() for path in (prefix / "include").glob("*.h"))
    names = sh("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    assert "p7_solver_create" in names
    assert set(names) <= set(re.findall(r"\w+(?=[(;\[])", headers))
    assert "libpoisson7.so.0.1]" in sh("readelf", "--dynamic", library)


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_the_extended_header_stands_alone(prefix, language, standard):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-DOMPI_SKIP_MPICXX", "-fsyntax-only"]
    header = prefix / "include/poisson7_extended.h"
    assert (
        sh("mpicc", f"-std={standard}", *strict, "-x", language, "-include", header, os.devnull)
        == ""
    )
