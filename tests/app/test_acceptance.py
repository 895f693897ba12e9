"""The figure of merit and its rules, the comparison of rounds, the diagnosis and provenance."""

import datetime
import os
import re
import shlex
import statistics

import pytest
from job_tools import ROOT

BRIEF = ("-p", 8, 8, 8, "--duration", "0.01s", "-q")
# Every test is too small and too short for a valid figure.
ALWAYS = ["fewer than", "less than 60 s"]


def assert_reasons(done, *expected):
    figure = done.report["figure_of_merit"]
    assert figure["valid"] is False
    assert len(figure["reasons"]) == len(expected) + len(ALWAYS), figure["reasons"]
    for words in (*expected, *ALWAYS):
        assert sum(words in reason for reason in figure["reasons"]) == 1, words
    (line,) = re.findall(r"^FOM: .*", done.stdout, re.M)
    assert line.endswith("not valid: " + "; ".join(figure["reasons"])) and "VALID" not in line


@pytest.mark.parametrize(("precond", "ranks"), [("amg", 3), ("structured", 1)])
def test_the_figure_comes_from_all_whole_rounds(run, precond, ranks):
    done = run("-p", 12, 13, 48, "--duration", "0.5s", "--precond", precond, "-q", ranks=ranks)
    figure, rounds = done.report["figure_of_merit"], done.report["rounds"]
    times = [entry["setup_seconds"] + entry["solve_seconds"] for entry in rounds]
    rates = [12 * 13 * 48 / time for time in times]
    assert figure["unknowns_per_second"] == pytest.approx(statistics.harmonic_mean(rates))
    deviation = statistics.pstdev(rates) / statistics.mean(rates)
    spread = {"least": min(rates), "most": max(rates), "relative_deviation": deviation}
    assert figure["spread"] == pytest.approx(spread)
    assert figure["rounds"] == len(rounds) and figure["seconds"] >= max(0.5, sum(times))
    assert {entry["checksum"] for entry in rounds} == {done.report["warm_up"]["checksum"]}
    assert f"{figure['unknowns_per_second']:.4e} unknowns/s with {precond} in single" in done.stdout
    assert_reasons(done)


@pytest.mark.parametrize(
    ("line", "reasons"),
    [
        ("--rhs ones --tol 1e-9 -mode dDDI --norm l2 --all-double", []),
        ("--aniso 1,1,1e-9 --coeff jump:2 --steps 2", ["the matrix"]),
        ("--bc periodic,periodic,dirichlet", ["the matrix"]),
        ("--rhs manufactured --norm max", ["right-hand side", "the norm"]),
        ("--stop-rule absolute --tol 1.1e-8", ["stop rule", "tolerance"]),
        ("--fixed-iterations --max-iters 30 -mode dDFI", ["stop rule", "the mode"]),
        ("--single-vectors", ["the mode", "tolerance"]),
        ("-p 33 8 8 --extra-solves 1", ["a side", "extra solves"]),
        ("--checkpoint saved --resume", ["resume"]),
    ],
)
def test_each_broken_rule_is_one_reason(run, line, reasons):
    assert_reasons(run(*BRIEF, *line.split()), *reasons)


def test_a_fallback_is_a_reason(run):
    line = (*BRIEF, "-p", 32, 32, 32, "--solver", "fgmres")
    needed = run(*line).report["memory"]["peak_bytes"]
    assert_reasons(run(*line, "--arena", int(0.8 * needed)), "fallback")


def test_a_run_that_keeps_every_rule_is_valid(run, faulty_rank):
    """Its 60 s pass on a fast clock."""
    line = ("-p", 96, 96, 96, "--backend", "cpu", "--precond", "structured", "--duration", "60s")
    done = run(*line, "-q", env=faulty_rank("fast-clock", 0))
    figure = done.report["figure_of_merit"]
    assert (figure["valid"], figure["reasons"]) == (True, []) and figure["seconds"] >= 60
    assert re.search(r"^FOM: .* with structured in single precision, .*: VALID$", done.stdout, re.M)


def test_idle_time_does_not_count_as_a_minute_of_work(run, faulty_rank):
    report = run(*BRIEF, "--duration", "60s", env=faulty_rank("idle", 0)).report
    small, idle = report["figure_of_merit"]["reasons"]
    assert "fewer than" in small and "less than half of the duration" in idle


def test_rules_hold_for_files_and_configs(run, tmp_path):
    run("-p", 8, 8, 8, "--output", "x.h5", "--write-matrix", "a.mtx")
    (tmp_path / "cheap").write_text("matrix = a.mtx\nx0 = x.h5\nduration = 0.01s\n")
    assert_reasons(run("--options", "cheap"), "the matrix", "first guess")
    loose = ("-amg", "config_version=2,main:tolerance=1e-3,main:norm=L1")
    done = run(*BRIEF, "-c", ROOT / "inputs" / "pcg_classical.json", *loose)
    assert_reasons(done, "the norm", "stop rule", "tolerance")
    row_sums = ("-amg", "rhs_from_a=1", "--tol", 1e-8)
    done = run(*BRIEF, "-c", ROOT / "inputs" / "pcg_classical.json", *row_sums)
    assert_reasons(done, "right-hand side")


def test_rounds_that_fail_or_are_cut_short(run):
    assert_reasons(run(*BRIEF, "--max-iters", 1, ranks=2, code=3), "did not converge")
    assert_reasons(run(*BRIEF, "--duration", "1h", "--time-limit", "2s", code=5), "cut short")


def test_a_round_that_differs_fails_the_run(run, faulty_rank, tmp_path):
    line = (*BRIEF, "--duration", "2s", "--backend", "cpu", "--output", "x.h5")
    done = run(*line, ranks=2, code=1, env=faulty_rank("flip", 1))
    assert_reasons(done, "1 round(s) differ")
    sound = done.report["warm_up"]["checksum"]
    assert [k for k, entry in enumerate(done.report["rounds"]) if entry["checksum"] != sound] == [1]
    assert "the first being round 2" in done.report["message"]
    assert not (tmp_path / "x.h5").exists()


def test_the_diagnosis_covers_every_rank_in_few_stages(run):
    report = run("--diagnose", "--arena", "4MB", "--share-gpu", ranks=5).report
    assert [entry["rank"] for entry in report["per_rank"]] == list(range(5))
    for entry in report["per_rank"]:
        assert entry["triad_bytes_per_second"] > 0 and entry["alone_unknowns_per_second"] > 0
    assert [link["ranks"] for link in report["links"]] == [[0, 1], [0, 2], [0, 4], [1, 3], [2, 3]]
    for link in report["links"]:
        assert link["same_host"] and link["latency_seconds"] > 0 and link["bytes_per_second"] > 0


@pytest.mark.parametrize(
    ("fault", "victim", "line", "reason"),
    [
        ("slow", 0, "--diagnose --arena 8MB", "alone"),
        ("slow-later", 1, "-p 32 32 32 --duration 3s", "timed rounds"),
    ],
)
def test_a_slow_rank_is_named_first(run, faulty_rank, fault, victim, line, reason):
    """Its pauses are many times as long as its work, so no other load will hide them."""
    env = faulty_rank(fault, victim)
    done = run(*line.split(), "--backend", "cpu", "--threads", 1, ranks=2, env=env)
    worst = done.report["outliers"][0]
    assert (worst["rank"], worst["host"], worst["uuid"]) == (victim, os.uname().nodename, None)
    assert reason in worst["reason"] and worst["reason"] in done.stderr


def test_the_environment_has_only_listed_variables(run):
    text = '<b>"it\'s" %s $HOME\n'
    env = {"NCCL_ALGO": text, "SLURM_JOB_NAME": "a\udcff", "PBS_JOBID": "42"}
    secrets = dict.fromkeys(("NCCL_TOKEN", "OMPI_MCA_my_key", "CUDA_KEY", "SLURM_JWT"), "hush")
    report = run("-p", 4, 4, 4, "--case-name", text, env=env | secrets).report
    found = report["environment"]
    assert "hush" not in str(report) and found["variables"]["NCCL_ALGO"] == text
    assert found["job"] == {"id": "42", "name": "a?"} and found["cpu"]
    assert shlex.split(found["command"])[-2:] == ["--case-name", text]
    date = datetime.datetime.strptime(found["date"], "%Y-%m-%dT%H:%M:%S%z")
    assert abs(date.timestamp() - datetime.datetime.now().timestamp()) < 600


@pytest.mark.gpu
def test_a_gpu_tells_its_energy(run):
    report = run("-p", 128, 128, 128, "--duration", "2s", "--diagnose").report
    gpu = report["per_rank"][0]["gpu"]
    assert gpu["sm_mhz"]["least"] > 0 and gpu["watts"]["mean"] > 0 and gpu["celsius"]["most"] > 0
    assert report["figure_of_merit"]["joules_per_solve"] == gpu["joules_per_solve"] > 0
    assert report["environment"]["driver"]
