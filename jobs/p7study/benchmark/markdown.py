"""benchmark.json as Markdown tables."""

from p7study import projection
from p7study.files import Json
from p7study.report import CONVERGED


def table(title: str, note: str, rows: list[list[str]]) -> list[str]:
    """Nothing if there is only the head."""
    head, *body = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    lines = ["| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *body]]
    return [f"## {title}", "", *([note, ""] if note else []), *lines, ""] if body else []


def cell(value: float | None, form: str, unit: float = 1) -> str:
    return "" if value is None else format(value / unit, form)


def count_or_status(row: Json) -> str:
    return str(row["iterations"] if row["status"] == CONVERGED else row["status"])


def time_cells(row: Json) -> list[str]:
    times = ("setup_seconds", "solve_seconds", "seconds", "first_seconds")
    sizes = ("arena_bytes_per_unknown", "card_bytes_per_unknown")
    figures = [cell(row.get(key), "#.3g") for key in times]
    return [count_or_status(row), *figures, *(cell(row.get(key), ".0f") for key in sizes)]


def times(results: Json) -> list[str]:
    head = "Case,Solver,Iterations,Set-up s,Solve s,Total s,First round s,"
    head += "Arena B/unknown,Card B/unknown,Time over ours"
    rows = [head.split(",")]
    for case in results["cases"]:
        rows.append([case["case"], "poisson7", *time_cells(case), ""])
        for peer in case["peers"]:
            ratio = cell(peer.get("seconds"), ".1f", case["seconds"]) if "seconds" in case else ""
            rows.append(
                ["", peer["solver"] + " (quoted)" * peer["quoted"], *time_cells(peer), ratio]
            )
    note = (
        "Times are of the median warm round; the first round also pays for loading and first use."
    )
    if any(peer["quoted"] for case in results["cases"] for peer in case["peers"]):
        source = results["baselines"]
        note += (
            f" Quoted rows were not run here. They are from {source['card']}. {source['method']}"
        )
    return table("Times and memory", note, rows)


def suite_verdict(summary: Json) -> str:
    sentences = []
    if summary["unsolved"]:
        sentences.append(f"poisson7 did not solve {', '.join(summary['unsolved'])}.")
    if speed := summary["speed"]:
        sentences.append(
            f"Speed over hypre, where both converged: {speed['geometric_mean']:.2f} in the "
            f"geometric mean, and {speed['worst']:.2f} at worst ({speed['worst_case']})."
        )
    if memory := summary["memory"]:
        sentences.append(
            f"Memory over hypre's: {memory['geometric_mean']:.2f} in the geometric mean, and "
            f"{memory['worst']:.2f} at worst ({memory['worst_case']})."
        )
    return " ".join(sentences)


def suite(results: Json) -> list[str]:
    if not (systems := results["suite"]):
        return []
    head = "System,Rows,Iterations,Set-up s,Solve s,Total s,MB,"
    head += "Peer,Iterations,Total s,MB,Speed over hypre,Memory over hypre's"
    rows = [head.split(",")]
    for row in systems:
        theirs = ["", "", "", ""]
        if peer := row["hypre"]:
            theirs = [peer["solver"] + " (quoted)" * peer["quoted"], count_or_status(peer)]
            theirs += [cell(peer.get("seconds"), "#.3g"), cell(peer.get("megabytes"), ",.0f")]
        ours = [f"{row['unknowns']:,}", *time_cells(row)[:4], cell(row["megabytes"], ",.0f")]
        ratios = [cell(row[key], ".2f") for key in ("speed", "memory")]
        rows.append([row["case"], *ours, *theirs, *ratios])
    note = f"Seed {systems[0]['seed']}, ranks {systems[0]['ranks']}."
    note += " Times are of the median warm round."
    if any(row["hypre"] and row["hypre"]["quoted"] for row in systems):
        source = results["baselines"]
        note += f" Quoted figures were not run here. They are from {source['card']}. "
        note += source["suite_method"]
    elif any(row["hypre"] for row in systems):
        note += " hypre is shown at the faster of its two settings."
    verdict = suite_verdict(results["suite_summary"])
    return table("Application matrices", note, rows) + ([verdict, ""] if verdict else [])


def kernels(results: Json) -> list[str]:
    head = "Case,Kernel,Level,Calls,Share of solve,MB per call,GB/s,Share of triad"
    rows = [
        [case["case"], f"`{k['name']}`", str(k["level"]), str(k["calls"])]
        + [cell(k["share_of_solve"], ".0%"), cell(k["bytes"] or None, ",.1f", 1e6 * k["calls"])]
        + [cell(k["bytes_per_second"], ",.0f", 1e9), cell(k["share_of_triad"], ".0%")]
        for case in results["cases"]
        for k in case.get("kernels", [])
    ]
    note = "From a launch with `--profile`, on rank 0. Bytes are the least that must move."
    return table("Main kernels of the solve", note, [head.split(","), *rows])


def cores(results: Json) -> list[str]:
    head = "Case,Ranks,Threads,Iterations,Total s,Gain,Triad GB/s,Triad's gain"
    rows = [
        [row["case"], str(row["ranks"]), str(row["threads"]), count_or_status(row)]
        + [cell(row.get("seconds"), "#.3g"), cell(row.get("gain"), ".2f")]
        + [cell(row.get("triad"), ".1f", 1e9), cell(row.get("triad_gain"), ".2f")]
        for row in results["cores"]
    ]
    return table("A second core", "", [head.split(","), *rows])


def counts(results: Json) -> list[str]:
    head = "Case,Ranks,Iterations,Levels,Peak MB,Messages by level,kB by level,Reductions"
    rows = [
        [row["case"], str(row["ranks"]), count_or_status(row), cell(row.get("levels"), ".0f")]
        + [cell(row.get("peak_bytes"), ".2f", 1e6)]
        + [", ".join(cell(count, ".0f") for count in row.get("messages_by_level", []))]
        + [", ".join(cell(count, ".1f", 1e3) for count in row.get("message_bytes_by_level", []))]
        + [cell(sum(row.get("reductions_by_level", [])) or None, ".1f")]
        for row in results["counts"]
    ]
    note = "On CPU ranks that may share cores. Counts are the busiest rank's, over the iterations."
    return table("Weak scaling: counts, not times", note, [head.split(","), *rows])


def model_table(title: str, note: str, points: list[Json]) -> list[str]:
    rows = projection.table([projection.Projected(**point) for point in points])
    return table(f"{title} (model)", note, rows)


def model(results: Json) -> list[str]:
    if not (found := results["projection"]):
        return []
    note = (
        f"A model, not a measurement. Each rank has the cells, iterations and compute time of "
        f"{found['timed']}. The counts of {found['counted']} are extended to more neighbours and "
        f"levels, and priced at {found['network']}, with no overlap and no contention."
    )
    return model_table("Projection to 4,096 ranks", note, found["points"])


def self_halos(results: Json) -> list[str]:
    head = "Case,Grid,Self-halos through,Iterations,Set-up s,Solve s,Total s"
    rows = [head.split(",")]
    for case in results["scaling"]:
        rows += [
            [case["case"], f"{run['edge']}³", run["halos"] or "none", *time_cells(run)[:4]]
            for run in case.get("runs", [])
        ] or [[case["case"], "", "", *time_cells(case)[:4]]]
    return table("One rank with periodic boundaries (measured)", "", rows)


def scaling(results: Json) -> list[str]:
    lines = []
    for case in (case for case in results["scaling"] if case["status"] == CONVERGED):
        note = (
            "A model, not a measurement. A rank takes the time of its box with `--self-halos`, for "
            f"the iterations of the whole grid. Its counts are priced at {case['network']}. "
            "Efficiency is against the run without `--self-halos`. The halo exchanges of set-up "
            "and any growth of the iterations are left out."
        )
        lines += model_table(f"{case['case']}: weak", note, case["weak"])
        lines += model_table(f"{case['case']}: strong", "The same model.", case["strong"])
    return lines


def render(results: Json) -> str:
    facts = results["machine"] | {"Ranks": str(results["ranks"])}
    facts["Triad"] = f"{results['triad']['bytes_per_second'] / 1e9:,.1f} GB/s"
    lines = [
        "# poisson7 benchmark",
        "",
        *table("Machine", "", [["", ""], *map(list, facts.items())]),
    ]
    for section in (times, suite, kernels, cores, counts, model, self_halos, scaling):
        lines += section(results)
    return "\n".join(lines + [f"- {note}" for note in results["notes"]]).rstrip() + "\n"
