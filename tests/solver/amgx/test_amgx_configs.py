"""AMGX configs through the whole program. test_amgx_config.c has the syntax and the scoping."""

import csv
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from matrix_kinds import poisson
from system_files import T3, relative_residual, solve, write_market

INPUTS = Path(__file__).resolve().parents[3] / "inputs"
OWN_CONFIGS = [*sorted(INPUTS.glob("*.json")), INPUTS / "bicgstab_classical.cfg"]
CG = "solver=CG,monitor_residual=1,"


def meaning(path):
    """The same for files that differ only in their layout."""
    text = path.read_text()
    return json.dumps(json.loads(text), sort_keys=True) if path.suffix == ".json" else text


def test_shipped_configs_converge_as_in_amgx(run, shared):
    folder = shared / "amgx-configs"
    with open(folder / "iterations.tsv") as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    assert len(table) == 64
    paths = {meaning(folder / row["config"]): folder / row["config"] for row in table}

    def report(path):
        return run("-p", 32, 32, 32, "--threads", 1, "-c", path, code=None).report

    with ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0)))) as pool:
        reports = dict(zip(paths, pool.map(report, paths.values()), strict=True))
    misses = {}
    for row in table:
        ours = reports[meaning(folder / row["config"])]
        if row["converged"] == "yes":
            limit = 1.3 * int(row["iterations"]) + 2
            good = ours["status"] == "converged" and ours["iterations"] <= limit
        elif row["converged"] == "no":
            good = ours["status"] == "not_converged" and np.isclose(
                ours["relative_residual"], float(row["reduction"]), rtol=1e-3
            )
        else:
            good = ours["status"] == "converged"
        if not good:
            misses[row["config"]] = (ours["iterations"], row["iterations"], ours["message"])
    assert not misses


@pytest.mark.parametrize("path", OWN_CONFIGS, ids=lambda path: path.name)
def test_our_configs_solve_and_waste_no_key(run, tmp_path, path):
    done, x = solve(run, tmp_path, "-p", 16, 16, 16, "-c", path, ranks=2)
    assert relative_residual(poisson(16), x, np.ones(16**3)) <= 1e-8
    assert done.report["amgx"]["without_effect"] == []


def test_a_legacy_config_with_overrides_is_saved_and_loaded(run):
    grid = ("-p", 32, 32, 32)
    overrides = "config_version=2,main:print_vis_data=1,max_iters=1"
    first = run(*grid, "-c", OWN_CONFIGS[-1], "-amg", overrides, "--save-config", "saved.json")
    assert first.report["relative_residual"] <= 1e-9
    assert first.report["iterations"] <= 12
    assert "Without effect: main:print_vis_data=1" in first.stdout
    assert "Without effect: default:max_iters=1" in first.stdout
    again = run(*grid, "-c", "saved.json")
    assert again.report["residual_history"] == first.report["residual_history"]


@pytest.mark.parametrize(("norm", "order"), [("L1", 1), ("L2", 2), ("LMAX", np.inf)])
@pytest.mark.parametrize("rule", ["ABSOLUTE", "RELATIVE_INI"])
def test_the_rule_holds_at_the_end_and_not_before(run, tmp_path, norm, order, rule):
    matrix, b = poisson(10), np.ones(1000)
    line = ("-p", 10, 10, 10, "-amg", f"{CG}norm={norm},convergence={rule},tolerance=1e-4")
    bound = 1e-4 * (1 if rule == "ABSOLUTE" else np.linalg.norm(b, order))
    done, x = solve(run, tmp_path, *line)
    assert np.linalg.norm(b - matrix @ x, order) <= bound
    _, x = solve(run, tmp_path, *line, "--max-iters", done.report["iterations"] - 1, code=3)
    assert np.linalg.norm(b - matrix @ x, order) > bound


def test_a_direct_solver_runs_as_the_default_method(run, tmp_path):
    (tmp_path / "direct.cfg").write_text("config_version=2\nsolver=DENSE_LU_SOLVER\n")
    done, x = solve(run, tmp_path, "-m", write_market(tmp_path / "a.mtx", T3), "-c", "direct.cfg")
    assert x == pytest.approx([1.5, 2, 1.5], rel=1e-9)
    assert "Note: DENSE_LU_SOLVER runs as" in done.stdout


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        ("solver(m)=AMG m:smoother(k)=PCG k:preconditioner=NOSOLVER", "the smoother PCG runs as"),
        (
            "solver(m)=FGMRES m:preconditioner(k)=PCG k:preconditioner(a)=AMG a:max_iters=1",
            "the inner PCG is left out",
        ),
        ("solver(m)=PCG m:preconditioner=DENSE_LU_SOLVER", "the preconditioner DENSE_LU_SOLVER"),
    ],
    ids=["krylov_smoother", "krylov_preconditioner", "direct_preconditioner"],
)
def test_an_inner_solver_runs_as_a_close_relative(run, tmp_path, keys, note):
    lines = ["config_version=2", *keys.split(), "m:monitor_residual=1", "m:tolerance=1e-6"]
    (tmp_path / "inner.cfg").write_text("\n".join(lines))
    done, x = solve(run, tmp_path, "-p", 8, 8, 8, "-c", "inner.cfg")
    assert np.linalg.norm(1 - poisson(8) @ x) <= 1e-6
    assert f"Note: {note}" in done.stdout


def test_without_monitoring_the_status_is_still_true(run, tmp_path):
    done, x = solve(run, tmp_path, "-p", 12, 12, 12, "-amg", "max_iters=1", code=3)
    true = relative_residual(poisson(12), x, np.ones(12**3))
    assert done.report["relative_residual"] == pytest.approx(true)
    assert "max_iters" in done.report["message"]


def test_amgx_lines_come_only_when_asked_for(run):
    lines = ["Number of Levels:", "Total Iterations:", "solve(per iteration):"]
    asked = run("-p", 12, 12, 12, "-c", INPUTS / "pcg_classical.json").stdout
    silent = run("-p", 12, 12, 12, "-c", OWN_CONFIGS[-1]).stdout
    assert [(line in asked, line in silent) for line in lines] == [(True, False)] * 3


def test_a_bad_config_fails_cleanly(run, tmp_path):
    (tmp_path / "c.json").write_text('{"solver": {"solver": "PCG",\n"tolerence": 1e-6}}')
    done = run("-p", 4, 4, 4, "-c", "c.json", ranks=3, code=2)
    assert done.stderr.count("c.json:2: unknown key 'tolerence'") == 1
    assert "'tolerance'" in done.report["message"]
