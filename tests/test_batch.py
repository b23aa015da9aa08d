"""`lipwright batch` on curve files: sheets, reruns, the report, and many machines."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from audio_forms import convert

from lipwright.cli import main
from lipwright.common.files import partial_prefix
from lipwright.motion import style_library

ENDINGS = ("json", "csv", "tsv", "dat")
LINES = 25


def batch(sheet, *options):
    return main(["batch", str(sheet), *map(str, options)])


def write_sheet(folder, text, encoding="utf-8"):
    (sheet := folder / "jobs.csv").write_bytes(text.encode(encoding))
    return sheet


def report(folder):
    return json.loads((folder / "jobs.report.json").read_bytes())


def statuses(folder):
    return [each["status"] for each in sorted(report(folder)["lines"], key=lambda x: x["row"])]


def tree(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def sounds(line, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    convert(line, folder / "ah.wav", "-t 1.7")
    convert(line, folder / "pop.wav", "-ss 2 -t 1.4")
    convert(line, folder / "hush.wav", "-t 1 -af volume=0")
    return folder


@pytest.fixture
def folder(sounds, tmp_path):
    return shutil.copytree(sounds, tmp_path / "job")


@pytest.fixture(scope="module")
def long_sheet(sounds, line):
    sources = (line, sounds / "ah.wav", sounds / "pop.wav")
    rows = (f"{sources[n % 3]},out/{n % 2}/{n}.{ENDINGS[n % 4]}" for n in range(LINES))
    return "\n".join(["audio,out", *rows])


@pytest.fixture(scope="module")
def unbroken(long_sheet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert batch(write_sheet(folder, long_sheet)) == 0
    return tree(folder / "out")


@pytest.fixture
def start(package_path):
    """Starts `python -m ...`, and kills what is left of it after the test."""
    variables = {**os.environ, "PYTHONPATH": str(package_path)}
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, env=variables))
            stack.callback(process.kill)
            return process

        yield start


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def count_made(folder):
    return len(list(folder.glob("out/*/[!.]*")))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            'audio,out,text,style_strength\r\nah.wav,é/a.json,"Ah, you found me",1.5\r\n',
            "utf-8-sig",
        ),
        (
            "sep=;\naudio;out;text;style_strength\nah.wav;é/a.json;Ah, you found me;1,5\n;;;",
            "utf-8",
        ),
        (
            "audio\tout\ttext\tstyle_strength\r.\\ah.wav\té\\a.json\tAh, you found me\t1.50",
            "utf-16",
        ),
        (
            "Table 1\n\n,Out, Audio ,Style Strength,Text,Notes,\n,é/a.json,ah.wav,1.5,s.txt,x,",
            "utf-8",
        ),
    ],
)
def test_a_sheet_as_spreadsheets_save_it_gives_what_the_command_line_does(folder, text, encoding):
    (folder / "s.txt").write_text("Ah, you\r\nfound me", "utf-16")
    assert batch(write_sheet(folder, text, encoding), "--format", "game-json") == 0
    options = "--format game-json --style-strength 1.5 --transcript".split()
    main(["export", str(folder / "ah.wav"), "--out", str(folder), *options, "Ah, you found me"])
    assert (folder / "é" / "a.json").read_bytes() == (folder / "ah.json").read_bytes()
    assert len(json.loads((folder / "ah.json").read_bytes())["words"]) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("audio,out\n", "0 rows"),
        ("audio,out,start_fram\nah.wav,a.json,1", "start_frame?"),
        ("audio,out,out\nah.wav,a.json,b.json", "two columns for out"),
        ('audio,out,text\nah.wav,a.json,"Ah\npop.wav,b.json,Pop', "row 2, cannot be read"),
    ],
)
def test_a_sheet_that_could_be_misread_is_refused_whole(folder, capsys, text, cause):
    assert batch(write_sheet(folder, text)) == 1
    assert cause in capsys.readouterr().err
    assert not list(folder.glob("*.json"))


def test_failed_rows_stop_no_other_and_overwrite_nothing(folder):
    (folder / "take.csv").write_text("A capture.")
    rows = {
        "none.wav,1.json": "no sound file",
        "jobs.report.txt,2.txt": "cannot make",
        "ah.wav,3.json,strong": 'style_strength is "strong"',
        "ah.wav,4.json,1,Ah, you": "more cells than the header",
        ",5.json": "audio is empty",
        "ah.wav,6.blend": "needs a character",
        "ah.wav,jobs.csv": "is an input",
        "take.csv,7.json,9": "from 0 to 2",
        "ah.wav,sub/../take.csv": "is an input",
        "ah.wav,ah.wav/8.json": "cannot be written",
        "ah.wav,good.json": "",
        "pop.wav,GOOD.json": "would both be written",
    }
    sheet = write_sheet(folder, "\n".join(["audio,out,style_strength,text", *rows]))
    before = tree(folder)
    assert batch(sheet) == 1
    lines = sorted(report(folder)["lines"], key=lambda each: each["row"])
    for cause, line in zip(rows.values(), lines, strict=True):
        assert cause in line["error"] if cause else line["status"] == "made"
    made = dict(tree(folder).items() - before.items())
    assert set(made) == {"good.json", ".lipwright/good.json.done", "jobs.report.json"}


def test_the_report_puts_the_doubtful_lines_first_also_on_a_rerun(folder):
    text = """audio,out,text
        ah.wav,a.json,Ah you found me
        hush.wav,b.json
        pop.wav,c.json
        ah.wav,d.json,Several zebras jumped quickly through the church
        none.wav,e.json"""
    for _ in range(2):
        batch(write_sheet(folder, text))
        failed, *lines = report(folder)["lines"]
        assert failed["row"] == 6
        assert [each["flags"] for each in lines] == [["silence"], ["script-mismatch"], [], []]
        assert 0 < lines[2]["confidence"] <= lines[3]["confidence"] <= 1


def test_a_rerun_makes_only_what_is_missing_or_changed(folder, tmp_path):
    rows = [f"{n}.wav,out/{n}.json" for n in range(6)]
    for number in range(6):
        shutil.copy(folder / "ah.wav", folder / f"{number}.wav")
    assert batch(write_sheet(folder, "\n".join(["audio,out,fps", *rows]))) == 0
    folder = shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copy)
    (folder / "out" / "0.json").unlink()
    (folder / "out" / "1.json").write_text("")
    shutil.copy(folder / "pop.wav", folder / "2.wav")
    (folder / "3.txt").write_text("Ah, you found me")
    rows[4] += ",24"
    sheet = write_sheet(folder, "\n".join(["audio,out,fps", "", *rows]))
    assert batch(sheet) == 0
    assert statuses(folder) == ["made"] * 5 + ["kept"]
    assert batch(sheet, "--force") == 0
    assert statuses(folder) == ["made"] * 6


def test_a_dry_run_lists_what_is_due_and_writes_nothing(folder, capsys):
    sheet = write_sheet(folder, "audio,out\nah.wav,out/a.json\nnone.wav,out/b.json")
    before = tree(folder)
    assert batch(sheet, "--dry-run") == 1
    printed = capsys.readouterr()
    assert printed.out.split() == [str(folder / "out" / "a.json")]
    assert "row 3: There is no file" in printed.err
    assert tree(folder) == before


def test_shards_make_each_file_once_and_whatever_lines_share_them(long_sheet, unbroken, tmp_path):
    sheet = write_sheet(tmp_path, long_sheet)
    assert [batch(sheet, "--shard", f"{part}/3") for part in (3, 1, 2)] == [0, 0, 0]
    reports = [json.loads(each.read_bytes()) for each in tmp_path.glob("jobs.report.*-of-3.json")]
    assert sorted((each["made"], each["kept"]) for each in reports) == [(8, 0), (8, 0), (9, 0)]
    assert tree(tmp_path / "out") == unbroken


def test_several_workers_make_the_same_files_as_one(long_sheet, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr("lipwright.batch.workers.MANY_LINES", LINES)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert batch(write_sheet(tmp_path, long_sheet)) == 0
    assert tree(tmp_path / "out") == unbroken


def test_a_batch_killed_half_way_ends_as_an_unbroken_one(long_sheet, unbroken, tmp_path, start):
    process = start("lipwright", "batch", sheet := write_sheet(tmp_path, long_sheet))
    wait_for(lambda: count_made(tmp_path) >= LINES // 2)
    process.kill()
    process.wait()
    assert count_made(tmp_path) < LINES
    out = tmp_path / "out" / "1" / "1.csv"
    out.with_name(f"{partial_prefix(out)}-0.partial.csv").write_text("What a kill leaves.")
    assert batch(sheet) == 0
    assert report(tmp_path)["kept"] >= LINES // 2 - 1
    assert tree(tmp_path / "out") == unbroken


def test_a_cluster_that_loses_a_worker_ends_as_one_machine(long_sheet, unbroken, tmp_path, start):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **local) as cluster:
        address = cluster.scheduler_address
        options = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard".split()
        options += ["--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path]
        workers = [start("distributed.cli.dask_worker", address, *options) for _ in range(2)]
        wait_for(lambda: len(cluster.scheduler.workers) == 2)
        process = start(
            "lipwright", "batch", write_sheet(tmp_path, long_sheet), "--scheduler", address
        )
        wait_for(lambda: count_made(tmp_path) >= LINES // 4)
        assert all(each.processing for each in list(cluster.scheduler.workers.values()))
        workers[0].kill()
        assert process.wait(180) == 0
        workers[1].kill()
    assert report(tmp_path)["made"] == LINES
    assert tree(tmp_path / "out") == unbroken


def test_a_style_is_found_beside_the_sheet_and_its_row_follows_that_file(folder, tmp_path):
    def save(name):
        style_library.save(
            style_library.find(name, None), folder / "Styles" / f"Ada{style_library.SUFFIX}"
        )

    save("Crisp")
    rows = f"ah.wav,a.json,Styles\\Ada{style_library.SUFFIX}=2+Mumbled", "ah.wav,b.json,Crisp"
    write_sheet(folder, "\n".join(["audio,out,style", *rows]))
    assert batch(folder / "jobs.csv") == 0
    folder = folder.rename(tmp_path / "moved")
    batch(folder / "jobs.csv")
    assert statuses(folder) == ["kept", "kept"]
    before = (folder / "a.json").read_bytes()
    save("Theatrical")
    batch(folder / "jobs.csv")
    assert statuses(folder) == ["made", "kept"]
    assert (folder / "a.json").read_bytes() != before


@pytest.mark.parametrize("command", ["batch", "export"])
def test_a_file_that_lipwright_did_not_make_is_replaced_only_by_force(folder, capsys, command):
    out = folder / "out" / "ah.csv"
    sheet = write_sheet(folder, "audio,out\nah.wav,out/ah.csv")
    export = [folder / "ah.wav", "--out", out.parent, "--format", "live-link-csv"]

    def run(*options):
        return main(
            list(map(str, [command, *([sheet] if command == "batch" else export), *options]))
        )

    assert [run(), run("--jaw", 0.5)] == [0, 0]
    edited = out.read_bytes() + b"\n"
    for cause in ("has been edited", "has no record"):
        out.write_bytes(edited)
        assert run() == 1
        assert (cause in (told := capsys.readouterr().err), "give --force" in told) == (True, True)
        assert out.read_bytes() == edited
        shutil.rmtree(out.parent / ".lipwright", ignore_errors=True)
    assert [run("--force"), run("--jaw", 0.5)] == [0, 0]


def test_a_report_replaces_only_a_report(folder, capsys):
    (notes := folder / "notes.json").write_text('{"cast": ["Ada"]}')
    assert batch(write_sheet(folder, "audio,out\nah.wav,a.json"), "--report", notes) == 1
    assert "has no record" in capsys.readouterr().err
    assert notes.read_text() == '{"cast": ["Ada"]}'


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_kill_between_a_file_and_its_record_leaves_a_file_that_is_known(
    folder, monkeypatch, step
):
    sheet = write_sheet(folder, "audio,out\nah.wav,a.json")
    assert batch(sheet) == 0
    renames, rename = iter(range(1, 9)), Path.replace

    def killed(path, to):
        if next(renames) == step:
            raise KeyboardInterrupt
        return rename(path, to)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", killed)
        assert batch(sheet, "--jaw", 0.5) == 130
    assert batch(sheet, "--jaw", 0.7) == 0


def test_another_lipwright_makes_the_files_again(folder, package_path, tmp_path):
    sheet = write_sheet(folder, "audio,out\nah.wav,a.json")
    assert batch(sheet) == 0
    copy = tmp_path / "copy" / "lipwright"
    unneeded = shutil.ignore_patterns(".*", "tests", "docs", "dist", "__pycache__")
    shutil.copytree(package_path / "lipwright", copy, ignore=unneeded)

    def is_due():
        command = [sys.executable, "-m", "lipwright", "batch", sheet, "--dry-run"]
        return bool(subprocess.run(command, cwd=copy.parent, capture_output=True).stdout)

    assert not is_due()
    with (copy / "motion" / "face.py").open("a") as file:
        file.write("_BROW_RAISE = 0.4\n")
    assert is_due()


def test_a_workbook_gives_what_its_csv_does(folder, capsys):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Notes for the director"])
    lines = book.create_sheet("Lines")
    for row in (
        ["Episode 1"],
        [],
        [None, "Audio", "Out", "Style Strength", "Seed", "Pose to Pose", "Text"],
        [None, "ah.wav", "x.json", 1.125, 1200.0, True, "Ah, you\nfound me"],
        [None, "ah.wav", "y.json", None, 1.125],
        [None, "ah.wav", "z.json", None, None, None, "#REF!"],
    ):
        lines.append(row)
    book.save(folder / "jobs.xlsx")
    assert batch(folder / "jobs.xlsx") == 1
    told = capsys.readouterr().err
    assert "row 5: Its seed is" in told
    assert "row 6: Its transcript is #REF!" in told
    text = 'audio,out,style_strength,seed,pose_to_pose,text\nah.wav,c.json,1.125,1200,yes,"{}"'
    assert batch(write_sheet(folder, text.format("Ah, you\nfound me"))) == 0
    assert (folder / "x.json").read_bytes() == (folder / "c.json").read_bytes()
    (folder / "jobs.xlsx").write_text("audio,out")
    assert batch(folder / "jobs.xlsx") == 1
    assert "cannot be read as a workbook" in capsys.readouterr().err
