"""The job scripts under a real Slurm. Its GPUs are stand-ins, so runs are told to use the CPU."""

import json
import re
import shutil
import signal
import subprocess
import sys

import h5py
import manual
import numpy as np
import private_slurm
import pytest
from job_tools import JOBS, call, read_rows, tool_words, wait_for, write_script

CPU = ["--backend", "cpu"]
SITE = f"""
partition=site account=physics gpus_per_node=2 cpus_per_rank=1 python={sys.executable}
modules=(gcc "open mpi")
module() {{ echo "module $1: $2, $3"; }}
"""
MPIRUN = "launcher=mpirun launcher_options=(--bind-to none)\n"
SLOW = ["-p", 48, 48, 48, "--precond", "jacobi", *CPU]


@pytest.fixture(scope="module")
def slurm():
    if reason := private_slurm.why_not():
        pytest.skip(reason)
    with private_slurm.running() as env:
        yield env


class Cluster:
    def __init__(self, folder, env):
        self.folder, self.site = folder, folder / "my site.sh"
        self.env = {**env, "P7_SITE": self.site.name}
        self.site.write_text(SITE)

    def call(self, *words, code=0):
        return call(words, self.folder, code, self.env)

    def submit(self, *words):
        return self.call(JOBS / "submit", "--parsable", "--nodes=1", *words).stdout.strip()

    def facts(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.call("scontrol", "show", "job", job).stdout))

    def finish(self, job, state="COMPLETED"):
        ended = ("COMPLETED", "FAILED", "CANCELLED")
        wait_for(lambda: self.facts(job)["JobState"] in ended, f"job {job}")
        assert self.facts(job)["JobState"] == state, self.output(job)
        return self.facts(job)

    def output(self, job):
        return "".join(path.read_text() for path in self.folder.glob(f"*-{job}.out"))

    def report(self, job):
        return json.loads((self.folder / f"poisson7-{job}.json").read_text())

    def first_checkpoint(self, job):
        wait_for(lambda: list(self.folder.glob(f"checkpoints-{job}/*.h5")), "a checkpoint")


@pytest.fixture
def cluster(slurm, tmp_path, command):
    folder = tmp_path / "a $(touch made) 100%j folder"
    folder.mkdir()
    return Cluster(folder, {**slurm, "P7_PROGRAM": command()[3]})


def test_one_node_takes_the_site_and_keeps_text_as_text(cluster):
    name = "x; $(touch made) 'y' *.h5"
    job = cluster.submit("one-node", "-p", 3, 3, 3, *CPU, "--output", name)
    facts = cluster.finish(job)
    assert (facts["Partition"], facts["Account"]) == ("site", "physics")
    assert facts["TresPerNode"].endswith("gpu:2")
    assert "module load: gcc, open mpi" in cluster.output(job)
    assert cluster.report(job)["ranks"] == 2
    with h5py.File(cluster.folder / name) as file:
        assert file["solution"][1, 1, 1] == pytest.approx(14 / 17)
    assert not (cluster.folder / "made").exists()


def test_the_transports_job_checks_what_the_machine_has(cluster):
    cluster.finish(job := cluster.submit("transports", *CPU))
    verdicts = re.findall(r"^(\w+) +(\w+) +(\w+):", cluster.output(job), re.MULTILINE)
    assert verdicts == [
        (precond, transport, "passed" if transport == "host" else "skipped")
        for precond in ("amg", "structured")
        for transport in ("host", "direct", "nccl")
    ]


def test_processes_that_run_alone_are_refused(cluster):
    alone = 'exec env -i P7_EXPECTED_RANKS="$P7_EXPECTED_RANKS" PATH="$PATH" mpiexec '
    alone += f'--allow-run-as-root -n 1 "{cluster.env["P7_PROGRAM"]}" "$@"'
    cluster.env["P7_PROGRAM"] = str(write_script(cluster.folder / "alone", alone))
    job = cluster.submit("one-node", "-p", 3, 3, 3, *CPU)
    assert cluster.finish(job, "FAILED")["ExitCode"] == "2:0"
    assert "P7_EXPECTED_RANKS is 2, but this run has 1 rank" in cluster.output(job)


def test_a_job_with_gpus_does_not_fall_back_to_the_cpu(cluster):
    echo = write_script(cluster.folder / "echo", 'echo "sees $CUDA_VISIBLE_DEVICES: $*"')
    cluster.env["P7_PROGRAM"] = str(echo)
    cluster.finish(job := cluster.submit("one-node"))
    lines = re.findall(r"sees (.*): --backend cuda .* --options .*/(\S+)", cluster.output(job))
    assert lines == [("0,1", "benchmark-600.opts")] * 2


def test_many_nodes_by_rank_count_under_mpirun_passes_the_exit_code_on(cluster):
    cluster.site.write_text(SITE + MPIRUN + "gpus_per_node=0 ranks_per_node=4")
    job = cluster.submit("--ranks=3", "many-nodes", *SLOW, "--max-iters", 1)
    assert cluster.finish(job, "FAILED")["ExitCode"] == "3:0"
    assert (cluster.report(job)["ranks"], cluster.report(job)["status"]) == (3, "not_converged")


@pytest.mark.parametrize(("kind", "unknowns"), [("strong", [512, 512]), ("weak", [512, 1024])])
def test_scaling_jobs(cluster, kind, unknowns):
    cluster.finish(cluster.submit(kind, "--sizes", 8, "--repeats", 1, "--", *CPU))
    rows = read_rows(cluster.folder / f"study-{kind}" / "results.csv")
    assert [(row["ranks"], row["status"]) for row in rows] == [(r, "converged") for r in "12"]
    assert [int(row["unknowns"]) for row in rows] == unknowns
    assert "Efficiency" in (cluster.folder / f"study-{kind}" / "index.html").read_text()


def test_memory_limit_job(cluster, run):
    cluster.finish(cluster.submit("memory-limit", "--", *CPU, "--arena", "1MiB"))
    (row,) = read_rows(cluster.folder / "study-memory" / "results.csv")
    n = run("--find-max", *CPU, "--arena", "1MiB", ranks=2).report["find_max"]["n"]
    assert (row["ranks"], row["grid"]) == ("2", f"{n}x{n}x{n}")


@pytest.mark.parametrize("words", manual.shown("jobs/submit"), ids=" ".join)
def test_the_jobs_of_the_manual_run_on_one_node(cluster, words):
    words = [re.sub(r"^--nodes=\d+", "--nodes=1", word) for word in words[1:]]
    words = [re.sub(r"^--ranks=\d+", "--ranks=2", word) for word in words]
    for smaller in (("-p", 8, 8, 8), ("--sizes", 8), ("--steps", 3)):
        words = manual.with_value(words, *smaller)
    if {"acceptance", "diagnose"} & set(words):
        words += ["-p", 8, 8, 8, "--duration", "0.1s"]
    dashes = [] if "-p" in words or "--" in words else ["--repeats", 1, "--"]
    cluster.finish(job := cluster.submit(*words, *dashes, *CPU, "--arena", "1MiB"))
    rows = [row for path in cluster.folder.glob("*/results.csv") for row in read_rows(path)]
    assert {result["status"] for result in rows or [cluster.report(job)]} == {"converged"}


def test_the_acceptance_job_breaks_no_rule_but_the_one_overridden(cluster):
    cluster.site.write_text(SITE + "gpus_per_node=0 ranks_per_node=1")
    job = cluster.submit("acceptance", *CPU, "--precond", "structured", "--duration", "0.1s")
    cluster.finish(job)
    (reason,) = cluster.report(job)["figure_of_merit"]["reasons"]
    assert "60 s" in reason
    assert re.search(r"^FOM: .*structured.*not valid", cluster.output(job), re.M)


def test_the_acceptance_job_sizes_a_cube_by_the_gpus(cluster):
    cluster.site.write_text(SITE + "ranks_per_node=3")
    cluster.env["P7_PROGRAM"] = str(write_script(cluster.folder / "echo", 'echo "$*"'))
    cluster.finish(job := cluster.submit("acceptance"))
    assert re.search("-p 504 504 504 .*--watchdog .*--duration 60s$", cluster.output(job), re.M)


def test_the_diagnosis_job_tests_each_rank_and_their_link(cluster):
    cluster.finish(job := cluster.submit("diagnose", *CPU, "-p", 8, 8, 8, "--duration", "0.1s"))
    report = cluster.report(job)
    assert [rank["triad_bytes_per_second"] > 0 for rank in report["per_rank"]] == [True, True]
    assert [sorted(link["ranks"]) for link in report["links"]] == [[0, 1]]


def test_requeue_goes_on_to_the_unbroken_solution(cluster, run, tmp_path):
    job = cluster.submit("requeue", *SLOW, "--checkpoint-every", 1, "--output", "x.h5")
    cluster.first_checkpoint(job)
    cluster.call("scancel", "--batch", "--signal=USR1", job)
    assert cluster.finish(job)["Restarts"] == "1"
    report, unbroken = cluster.report(job), run(*SLOW, "--output", "x.h5", ranks=2).report
    assert 0 < report["resumed_from_iteration"] < report["iterations"] == unbroken["iterations"]
    with h5py.File(cluster.folder / "x.h5") as a, h5py.File(tmp_path / "x.h5") as b:
        assert np.array_equal(a["solution"], b["solution"])


def test_requeue_tells_the_program_the_end_and_gives_up_in_the_end(cluster):
    cluster.site.write_text(SITE + "most_restarts=0")
    stops = 'echo "left $((SLURM_JOB_END_TIME - $(date +%s)))"; exit 5'
    cluster.env["P7_PROGRAM"] = str(write_script(cluster.folder / "stops", stops))
    job = cluster.submit("--time=100", "requeue", "-p", 1, 1, 1)
    assert cluster.finish(job, "FAILED")["Restarts"] == "0"
    assert 5700 < int(re.search(r"left (\d+)", cluster.output(job))[1]) <= 6000
    assert "not done after 0 restarts" in cluster.output(job)


def test_requeue_ends_if_the_limit_allows_no_progress(cluster):
    job = cluster.submit("requeue", *SLOW, "--time-limit", "0.001s", "--json", "mine.json")
    assert cluster.finish(job, "FAILED")["Restarts"] == "0"
    assert "submit it again with a longer one" in cluster.output(job)


def test_a_cancelled_job_is_not_requeued(cluster):
    job = cluster.submit("requeue", *SLOW, "--checkpoint-every", 1, "--steps", 1000)
    cluster.first_checkpoint(job)
    cluster.call("scancel", job)
    assert cluster.finish(job, "CANCELLED")["Restarts"] == "0"


def test_a_study_finds_its_queued_jobs_again(cluster):
    cluster.site.write_text(SITE + "sbatch_options+=(--hold)")
    sweep = [
        "--via",
        "sbatch",
        "--out",
        "study-100%j",
        "--ranks",
        1,
        2,
        "--sizes",
        8,
        "--repeats",
        1,
    ]
    words = tool_words("study", "strong", *sweep, "--", *CPU)
    # A shell's background job inherits SIGINT as ignored.
    env = ["env", "--default-signal=INT", *map("=".join, cluster.env.items())]
    with subprocess.Popen([*env, *words], cwd=cluster.folder) as first:
        try:
            wait_for(lambda: len(list(cluster.folder.glob("study-*/runs/*/job"))) == 2, "two jobs")
        finally:
            first.send_signal(signal.SIGINT)
    assert first.returncode == 5
    jobs = {path: path.read_text() for path in cluster.folder.glob("study-*/runs/*/job")}
    fresh = tool_words("study", "strong", *sweep, "--fresh", "--", *CPU)
    assert f"scancel {' '.join(sorted(jobs.values()))}" in cluster.call(*fresh, code=2).stderr
    cluster.site.write_text(SITE)
    cluster.call("scontrol", "release", ",".join(jobs.values()))
    cluster.call(*words)
    assert all(path.read_text() == job for path, job in jobs.items())
    assert all("converged" in path.with_name("log.txt").read_text() for path in jobs)
    rows = read_rows(cluster.folder / "study-100%j" / "results.csv")
    assert [(row["computing_ranks"], row["status"]) for row in rows] == [
        (r, "converged") for r in "12"
    ]


@pytest.mark.parametrize("site", sorted(path.name for path in (JOBS / "sites").iterdir()))
def test_example_sites_give_sbatch_their_settings(site, tmp_path, command):
    write_script(tmp_path / "sbatch", 'printf "%s\\n" "$@"')
    path = JOBS / "sites" / site
    env = {
        "P7_SITE": str(path),
        "P7_PROGRAM": command()[3],
        "PATH": f"{tmp_path}:{private_slurm.PATH}",
    }
    words = call([JOBS / "submit", "--ranks=17", "weak", "a b"], tmp_path, env=env).stdout.split(
        "\n"
    )
    stated = dict(re.findall(r"^(\w+)=(\d+)$", path.read_text(), re.M))
    per_node = int(stated.get("ranks_per_node", stated["gpus_per_node"]))
    assert {f"--ntasks-per-node={per_node}", f"--nodes={-(-17 // per_node)}", "a b"} <= set(words)
    assert any("--gpus-per-node" in word for word in words) == (stated["gpus_per_node"] != "0")


def test_a_fresh_clone_is_built_before_the_job_is_submitted(tmp_path):
    shutil.copytree(JOBS, tmp_path / "jobs")
    (tmp_path / "CMakeLists.txt").touch()
    for name in ("cmake", "sbatch"):
        write_script(tmp_path / name, f'echo "{name} $1 $P7_PROGRAM" >>calls')
    env = {"P7_SITE": "", "P7_PROGRAM": "", "PATH": f"{tmp_path}:{private_slurm.PATH}"}
    call(["jobs/submit", "strong"], tmp_path, env=env)
    steps = ["cmake -S", "cmake --build", "sbatch --export=ALL"]
    expected = [f"{step} {tmp_path}/build/poisson7" for step in steps]
    assert (tmp_path / "calls").read_text().splitlines() == expected
