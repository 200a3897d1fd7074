import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from publishers import publish_scope

from protsvm.io.sample import sample_path

pytest.importorskip("snakemake", reason="the workflows extra is not installed")

WORKFLOWS = Path(__file__).parent.parent.parent / "workflows"
ODD = 'it\'s "odd"; $(touch pwned)'


def command(name, config, *more):
    Path("config.json").write_text(json.dumps(config))
    words = [
        "-s",
        WORKFLOWS / name / "Snakefile",
        "--cores",
        "2",
        *more,
        "--configfile",
        "config.json",
    ]
    return [sys.executable, "-m", "snakemake", *map(str, words)]


def snakemake(*arguments):
    done = subprocess.run(command(*arguments), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout + done.stderr


def times(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob(pattern)}


def test_annotate_survives_a_kill_a_new_c_and_odd_names(cli, small, small_fasta, write, tsv):
    train, queries, out = f"train {ODD}.fa", f"queries {ODD}.fa", f"out {ODD}"
    shutil.copyfile(small_fasta, train)
    shutil.copyfile(sample_path("queries"), queries)
    table = write(
        f"{ODD}.tsv", "".join(f"{r.id}\t{y} {{x}} {ODD}\n" for r, y in zip(*small, strict=True))
    )
    config = {
        "training": [train],
        "labels": {"table": table.name},
        "queries": {"q": queries},
        "output": out,
    }
    config |= {"kernel": 'alignment(matrix="BLOSUM62")', "tiles": 5}

    process = subprocess.Popen(command("annotate", config), start_new_session=True)
    while process.poll() is None and len(times(out, "*.tile")) < 3:
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    finished = dict(sorted(times(out, "*.tile").items(), key=lambda item: item[1])[:2])
    snakemake("annotate", config, "--unlock")
    snakemake("annotate", config)
    tiles = times(out, "*.tile")
    assert finished.items() <= tiles.items()

    cli("train", train, "--labels", table, "-o", "whole")
    expected, found = cli("classify", "whole", queries).table, tsv(f"{out}/calls/q.tsv")
    for column in ("id", "status", "family", "best_family", "source"):
        assert found[column].tolist() == expected[column].tolist()
    np.testing.assert_allclose(found.score.astype(float), expected.score.astype(float), atol=1e-2)

    snakemake("annotate", config | {"C": 0.5, "command": "scan"})
    assert times(out, "*.tile") == tiles
    assert json.loads(cli("info", f"{out}/model.protsvm", "--json").out)["C"] == 0.5
    scanned = tsv(f"{out}/calls/q.tsv")
    assert "best_family" not in scanned
    counts = tsv(f"{out}/comparison/counts.tsv").set_index("family")[f"queries {ODD}"]
    expected = scanned[scanned.family != ""].groupby("family").id.nunique()
    assert counts.astype(int).to_dict() == expected.to_dict() != {}
    assert not list(Path().rglob("pwned"))


def test_annotate_starts_from_a_database_and_spreads_a_local_training(cli, server, small, tsv):
    domains = [(r.id, label, r.sequence) for r, label in zip(*small, strict=True)]
    publish_scope(server.folder, domains, {"a.1.1.2": "Globins"})
    queries = str(sample_path("queries"))
    config = {"database": "scope", "mirror": server.url, "queries": {"q": queries}, "tiles": 2}
    config |= {"output": f"out {ODD}", "shards": 1, "method": "local"}
    log = snakemake("annotate", config, "--printshellcmds")
    assert server.url not in log
    cli("build", "scope", "--mirror", server.url, "--method", "local", "-o", "whole")
    found = tsv(f"out {ODD}/calls/q.tsv")
    assert found.equals(cli("classify", "whole", queries).table)
    assert "Globins" in found.best_family_name.tolist()
    assert cli("info", f"out {ODD}/model.protsvm").out == cli("info", "whole").out


def test_the_plan_trains_nothing(cli, small_fasta):
    plans = [
        json.loads(cli("train", small_fasta, "--plan", *more).out)
        for more in (["--method", "local"], ["--kernel", "spectrum(3)", "-o", "model"])
    ]
    assert [plan.pop("method") for plan in plans] == ["local", "dense"]
    assert all(1e8 < plan["memory"] < 1e9 and 0 < plan["seconds"] < 1000 for plan in plans)
    assert list(Path().iterdir()) == []
    assert cli("train", small_fasta).refused("-o", 2)


def test_on_slurm_a_genome_is_one_job_and_training_gets_the_planned_memory(cli, small_fasta, write):
    Path("out").mkdir()
    Path("many").mkdir()
    for number in range(20):
        write(f"many/{number}.fna", {"c": "ACGT"})
    write("contigs", {"a FINE contig": "ACGTN\nacgtry"})
    write("genbank", "LOCUS  PELF\n")
    write("archive", b"PK\3\4\0\0")
    queries = {name: name for name in ("contigs", "genbank", "archive", "many")}
    config = {"training": [str(small_fasta)], "queries": queries | {"proteins": str(small_fasta)}}
    config |= {"output": "out", "shards": 3, "genetic_code": 4}
    dry_run = "annotate", config, "--profile", WORKFLOWS / "profiles/slurm", "-np"
    assert "--plan" in snakemake(*dry_run)
    write("out/plan.json", json.dumps({"method": "local", "memory": 20e9}))
    log = snakemake(*dry_run)
    parts = {name: n for n, name in re.findall(r"code=4 --part 1/(\d) .*shards/(\w+)/", log)}
    assert parts == {"contigs": "1", "genbank": "1", "archive": "1", "many": "2", "proteins": "3"}
    assert log.count("--max-memory 30000M") == 3
    assert log.count("--sparse") == 4


@pytest.mark.usefixtures("language_model")
def test_annotate_spreads_the_embeddings_and_keeps_groups_whole(cli, small, write, tsv):
    chosen = [(r.id, y, r.sequence[:60]) for r, y in zip(*small, strict=True)][::4]
    write("train.fa", {f"{name} {label}": text for name, label, text in chosen})
    write("groups.tsv", "".join(f"{name}\tg{i // 2}\n" for i, (name, _, _) in enumerate(chosen)))
    write("q.fa", {r.id: r.sequence[:60] for r in small[0][1::12]})
    config = {"training": ["train.fa"], "groups": "groups.tsv", "queries": {"q": "q.fa"}}
    jobs = {"tiles": 1, "embedding_tiles": 2, "family_groups": 1, "shards": 1}
    snakemake("annotate", config | jobs | {"sensitive": True, "output": "out"})
    assert len(times("out/embeddings", "*.tile")) == 2
    assert "language" in set(tsv("out/calls/q.tsv").stage)
    cli("export", "out/model.protsvm", "-o", "folder")
    assert tsv("folder/groups.tsv").group.nunique() == 6


def test_benchmark_runs_offline_a_few_rows_at_a_time(cli, tsv):
    out = f"out {ODD}"
    snakemake("benchmark", {"output": out, "rows": "sample/a*"})
    first, models = tsv(f"{out}/comparison.tsv"), times(out, "*.protsvm")
    assert first.method.str.endswith("(not run)").tolist() == [False, True, True]
    snakemake("benchmark", {"output": out, "rows": "mismatch phmmer"}, "--rerun-triggers", "mtime")
    table = tsv(f"{out}/comparison.tsv")
    assert table.method.tolist() == ["alignment(), C=10", "mismatch(5,1), C=10", "phmmer"]
    assert table["flags"][1] == "train --kernel 'mismatch(5,1)'; classify"
    assert (table["top-1"].astype(float) > 0.9).all()
    assert (tsv(f"{out}/jobs.tsv")[["megabytes", "cpu_seconds"]].astype(float).max() > 1).all()
    assert models.items() < times(out, "*.protsvm").items()
    assert "mismatch(5,1), C=10<" in Path(out, "report.html").read_text()


def test_a_peer_is_scored_by_its_best_hit_at_its_best_cut(write, tmp_path):
    task = runpy.run_path(str(WORKFLOWS / "benchmark/scripts/scores.py"))["Task"]
    write("labels.tsv", "id\tlabel\nt1\ta;b\nt2\tc\n")
    write("truth.tsv", "id\tlabel\trole\n1\ta;b;d\tclose\n2\tb\tremote\n3\t\tnone\n4\tc\tremote\n")
    rows = ["1 t2 1e-5 50 99 99", "1 t1 0 90 90 90", "2 t1 0 90 80 80", "3 t2 0 500 30 30"]
    hits = write("hits", "\n".join(rows).replace(" ", "\t"))
    assert task(tmp_path, ";", "identity").peer(hits) == pytest.approx(
        {
            "top-1": 1 / 3,
            "top-1 close": 1,
            "top-1 remote": 0,  # of several labels, only the first is the call
            "recall at 1% error": 1 / 3,
            "recall at 5% error": 1 / 3,
            "F1": 2 * 3 / (4 + 5),  # the cut leaves out query 3
            "of several labels, found": 2 / 3,
        }
    )


def test_a_config_is_checked_against_its_schema(cli):
    done = subprocess.run(
        command("benchmark", {"peers": ["hhblits"]}), capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "'hhblits' is not one of" in done.stderr + done.stdout
