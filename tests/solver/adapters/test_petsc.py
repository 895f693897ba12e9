"""The PETSc plug-in, loaded into a client that does not know of it.

Starting PETSc takes longer than these solves, so one launch runs all CASES, each under its prefix.
"""

import json
import os
import re
from collections import defaultdict

import pytest
from job_tools import call

CG = "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type poisson7 -probe"
TRUSS = f"{CG} -truss -nodes 40,4,4"
CHANGES = ("grow", "turn", "retype", "reoption")
CASES = {
    "plain": f"{CG} -ksp_view",
    "jacobi": "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type jacobi",
    "gmres": "-pc_type poisson7 -ksp_rtol 1e-12",
    "bicg": "-pc_type poisson7 -ksp_type bicg",
    "negative": f"{CG} -scale -3e7",
    "floating": f"{CG} -floating",
    "nullvector": f"{CG} -floating -null_vector",
    "negativefloating": f"{CG} -floating -scale -1",
    "empty": f"{CG} -last_rank_empty",
    "split": f"{CG} -split",
    "drift": "-pc_type poisson7 -drift 2",
    "bjacobi": "-ksp_type cg -pc_type bjacobi -sub_ksp_type preonly -sub_pc_type poisson7",
    "emptyblock": "-ksp_type cg -pc_type bjacobi -sub_pc_type poisson7 -last_rank_empty",
    "fields": "-truss -nodes 8,6,6 -ksp_type cg -pc_type fieldsplit -pc_fieldsplit_type additive "
    "-fieldsplit_ksp_type preonly -fieldsplit_pc_type poisson7",
    "sbaij": f"{CG} -convert sbaij",
    "refresh": f"{CG} -weakness 1,1.1,1e3,1.1e3 -pc_poisson7_selector mis2 -ksp_view",
    **{how: f"{CG} -weakness 1,1 -{how} -ksp_view" for how in CHANGES},
    "single": f"{CG} -pc_poisson7_all_double false -ksp_view",
    "classical": f"{CG} -pc_poisson7_precond classical -pc_poisson7_max_levels 2 -ksp_view",
    "ilu": f"{CG} -pc_poisson7_precond ilu0 -pc_poisson7_degree 3 -pc_poisson7_tol 1e-3",
    "uneven": f"{CG} -pc_poisson7_postsweeps 2",
    "whole": "-ksp_type preonly -pc_type poisson7 -pc_poisson7_solver auto -pc_poisson7_tol 1e-11",
    "fixed": "-ksp_type fcg -ksp_norm_type unpreconditioned -pc_type poisson7 "
    "-pc_poisson7_solver cg -pc_poisson7_max_iters 3 -pc_poisson7_fixed_iterations",
    "truss": f"{TRUSS} -ksp_view",
    "baij": f"{TRUSS} -convert baij",
    "blocksbaij": f"{TRUSS} -convert sbaij",
    "nearnull": f"{TRUSS} -near_null -weakness 1,1.1 -ksp_view",
    "coordinates": f"{TRUSS} -coordinates -ksp_view",
    "freebody": f"{TRUSS} -floating -ksp_view",
    "badvalue": f"{CG} -pc_poisson7_max_levels many",
    "poison": f"{CG} -poison",
    "memory": f"{CG} -pc_poisson7_arena 10kB",
    "points": f"{TRUSS} -coordinates -one_point_short",
    "nopoints": f"{TRUSS} -coordinates -null_points",
    "shell": f"{CG} -shell",
    "wide": f"{CG} -wide",
    "transpose": "-pc_type poisson7 -ksp_type bicg -drift 2",
    "limit": "-ksp_type preonly -pc_type poisson7 -pc_poisson7_solver cg -pc_poisson7_max_iters 2",
    "last": CG,
}
# From petscerror.h.
ERRORS = {
    "badvalue": (62, "-badvalue_pc_poisson7_max_levels: expected"),
    "poison": (62, "not finite"),
    "memory": (55, "a larger -memory_pc_poisson7_arena"),
    "points": (60, "one point for each"),
    "nopoints": (62, "an array of them"),
    "shell": (56, "has no entries to read"),
    "wide": (60, "must be square"),
    "transpose": (56, "symmetric"),
    "limit": (91, "iteration"),
}


@pytest.fixture(scope="module")
def launch(build_folder, launcher, tmp_path_factory):
    plugin, client = build_folder / "libpoisson7_petsc.so", build_folder / "p7_petsc_client"
    if not client.exists():
        pytest.skip("the build found no PETSc")
    folder = tmp_path_factory.mktemp("petsc")

    def run(cases, ranks, *more):
        backend = os.environ.get("P7_TEST_BACKEND", "cpu")
        common = f"-ksp_rtol 1e-10 -pc_poisson7_backend {backend} -pc_poisson7_threads 1"
        words = ["-dll_append", plugin, "-solvers", ",".join(f"{name}_" for name in cases), *more]
        for name, options in cases.items():
            words += f"-prefix_push {name}_ {common} {options} -prefix_pop".split()
        return call([launcher, "-n", ranks, client, *words], folder)

    return run


class Results:
    def __init__(self, done, ranks):
        self.ranks, self.stdout, self.stderr = ranks, done.stdout, done.stderr
        self.lines = defaultdict(list)
        for line in map(json.loads, re.findall(r'\{"solver".*?\}', done.stdout)):
            self.lines[line["solver"].rstrip("_")].append(line)

    def iterations(self, name, step=0):
        return self.lines[name][step]["iterations"]

    def views(self, name):
        return re.findall(rf"PC Object: \({name}_\).*?linear system", self.stdout, re.S)


@pytest.fixture(scope="module", params=[1, 3])
def results(launch, request):
    return Results(launch(CASES, request.param), request.param)


@pytest.mark.parametrize("name", [name for name in CASES if name not in ERRORS])
def test_the_known_solution_is_found(results, name):
    assert results.lines[name]
    for line in results.lines[name]:
        assert line["reason"] > 0 and line["residual"] < 1e-8 and line["error"] < 1e-6, line


@pytest.mark.parametrize("name", ["plain", "negative", "floating", "classical", "nearnull"])
def test_the_cycle_is_symmetric(results, name):
    assert results.lines[name][0]["asymmetry"] < 1e-13
    assert results.lines["uneven"][0]["asymmetry"] > 1e-9


def test_gmres_is_not_misled_by_rounding(results):
    assert results.lines["gmres"][0]["residual"] < 1e-11


def test_multigrid_acts_whatever_the_sign_and_format(results):
    assert 2 * results.iterations("plain") < results.iterations("jacobi")
    for name in ("negative", "sbaij", "last"):
        assert results.iterations(name) == results.iterations("plain")
    assert results.iterations("nullvector") == results.iterations("floating")
    for name in ("baij", "blocksbaij"):
        assert abs(results.iterations(name) - results.iterations("truss")) <= 2


def test_each_subcommunicator_solves(results):
    assert len(results.lines["split"]) == min(results.ranks, 2)


def test_new_values_refresh_the_hierarchy_until_it_is_slow(results):
    refreshed = ["refreshed" in view for view in results.views("refresh")]
    assert refreshed == [False, True, True, False]
    assert results.iterations("refresh", 3) < results.iterations("refresh", 2)


def test_nothing_stale_outlives_a_change(results):
    after = {name: results.views(name)[1] for name in CHANGES}
    assert all("built anew" in view for view in after.values())
    assert "level 0: rows=1650," in after["grow"] and "levels: 1," in after["reoption"]
    assert results.iterations("retype", 1) == results.iterations("plain")


def test_rigid_body_modes_reach_the_coarsening(results):
    assert "block size: 3" in results.views("truss")[0]
    for name in ("nearnull", "coordinates", "freebody"):
        assert "near-null vectors: 6" in results.views(name)[-1]
        assert results.iterations(name) < results.iterations("truss")
    assert "refreshed" in results.views("nearnull")[1]


def test_the_view_shows_what_the_options_did(results):
    (plain,), (single,), (classical,) = map(results.views, ("plain", "single", "classical"))
    assert "a fixed symmetric operator, in double precision" in plain
    computing = re.search(rf"on (\d) of {results.ranks} ranks", plain)[1]
    assert "computes on the GPU" in plain or int(computing) == results.ranks
    assert f"level 0: rows=1320, nonzeros=8516, ranks={computing}" in plain
    assert "in single precision" in single
    assert "levels: 2," in classical and "-classical_pc_poisson7_selector pmis" in classical


def test_warnings_name_the_options_as_given(results):
    warnings = [line for line in results.stderr.splitlines() if "poisson7: warning" in line]
    expected = ["-ilu_pc_poisson7_tol is without", "-ilu_pc_poisson7_degree is without", "use fcg"]
    assert len(warnings) == len(expected), warnings
    assert all(words in results.stderr for words in expected)


@pytest.mark.parametrize("name", ERRORS)
def test_every_rank_gets_the_error(results, name):
    code, words = ERRORS[name]
    assert len(results.lines[name]) == results.ranks
    for line in results.lines[name]:
        assert line["code"] == code and words in line["message"], line


def test_the_help_has_the_solvers_options_and_nothing_leaks(launch, run):
    done = launch({"a": f"{TRUSS} -nodes 4,4,4 -coordinates -floating"}, 1, "-help", "-malloc_dump")
    offered = set(re.findall(r"^ +-a_pc_poisson7_(\w+)", done.stdout, re.M))
    assert {"solver", "arena", "backend", "max_levels", "smoother", "ilu_fill"} <= offered
    manual = run("--help").stdout
    assert all(f"--{name.replace('_', '-')}" in manual for name in offered)
    assert "bytes" not in done.stdout.split('{"solver"')[1] + done.stderr
