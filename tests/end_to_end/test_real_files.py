"""Files as Windows, spreadsheets and other programs save them give the clean file's result."""

import csv
import gzip
import io
import json
import re
import shutil

import pytest
from conftest import ROOT, sample_folder
from test_bad_input import MAIN_FILES


def as_array(text):
    try:
        return json.dumps(json.loads(text), indent=2).encode()
    except json.JSONDecodeError:
        return json.dumps([json.loads(line) for line in text.splitlines()], indent=2).encode()


def as_table(text, separator=",", decimal=".", header=str, title=()):
    first, *rows = csv.reader(io.StringIO(text))
    rows = [
        [cell.replace(".", decimal) if re.fullmatch(r"[-\d.e]+", cell) else cell for cell in row]
        for row in rows
    ]
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([*title, map(header, first), *rows])
    return out.getvalue().encode()


ANY_TEXT = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n \n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}
JSON = ANY_TEXT | {"array": as_array}
TABLES = ANY_TEXT | {
    "semicolons": lambda text: as_table(text, ";", ","),
    "tabs": lambda text: as_table(text, "\t"),
    "tabs and commas": lambda text: as_table(text, "\t", ","),
    "header case": lambda text: as_table(text, header=str.upper),
    "title": lambda text: as_table(text, ";", title=[['Table 2, "final"', "", ""], []]),
}


def check_variants(variants, path, text, result):
    path.write_text(text)
    clean = result()
    for name, variant in variants.items():
        path.write_bytes(variant(text))
        assert result() == clean, name
    path.write_text(text)


@pytest.fixture
def folder(tmp_path):
    (place := tmp_path / "mes données 2").mkdir()
    return place


@pytest.mark.parametrize("suite", MAIN_FILES)
def test_a_suites_files(querist, folder, suite):
    shutil.copytree(sample_folder(suite), folder, dirs_exist_ok=True)

    def result(data=folder / MAIN_FILES[suite]):
        run = querist.run(suite, "oracle", "--data", data)
        return run.manifest["signature"], run.episode_bytes

    if suite == "movielens":
        movies = folder / "movies.csv"
        movies.write_text(re.sub(r" \((\d{4})\)", r" à l’été (\1)", movies.read_text()))
    for path in sorted(folder.glob("*.csv")) or [folder / MAIN_FILES[suite]]:
        check_variants(TABLES if path.suffix == ".csv" else JSON, path, path.read_text(), result)
    clean = result()
    for path in list(folder.iterdir()):
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert result(folder) == result(folder / f"{MAIN_FILES[suite]}.gz") == clean


def test_predictions_and_lists_of_tasks(querist, folder):
    path = folder / "réponses"
    text = '{"id": "sample-1", "prediction": "Canberra"}\n{"id": "sample-2", "prediction": "Brontë"}\n'
    check_variants(
        JSON,
        path,
        text,
        lambda: querist.run("ambignq", f"predictions:{path}", "--split=sample").episode_bytes,
    )
    flags = ["--split=sample", "--tasks", path]
    check_variants(
        ANY_TEXT, path, "sample-1\nsample-19\n", lambda: querist.run("ambignq", "oracle", *flags).episodes
    )


def test_scores_input(querist, folder):
    text = '{"prediction": "un café\\n\\u00e0 a b c", "references": ["café à a b c"]}\n'
    text += '{"references": ["a b", "b"], "prediction": "a"}\n'
    variants = JSON | {"another field": lambda text: text.replace("{", '{"id": 1, ').encode()}
    command = ["score", folder / "pairs", "--metric", "bleu,rougeL,f1", "--per-item"]
    check_variants(variants, folder / "pairs", text, lambda: querist(*command).stdout)


def test_an_experiment(querist, folder):
    text = 'suite = "pacific"\nsplit = "sample"\npolicy = "oracle"\nname = "é"\n'
    # A run under other settings would be refused.
    command = ["run", folder / "grid.toml", "--out", folder / "résultats"]
    check_variants(ANY_TEXT, folder / "grid.toml", text, lambda: querist(*command).stdout)


def test_tables(querist, folder):
    path = folder / "table.csv"
    rows = [f"{n * n % 7 / 8},{n % 5 / 4 + 0.125},{['été', 'l’an'][n % 2]},{n // 3}\n" for n in range(24)]
    command = ["regress", path, "--formula", "y ~ x + season", "--cluster", "firm", "--json"]
    check_variants(TABLES, path, "y,x,season,firm\n" + "".join(rows), lambda: querist(*command).stdout)

    run = querist.run("pacific", "oracle", "--split=sample", "--set=suite.protocol=turns").folder
    papers = (ROOT / "results/assets/papers.csv").read_text()
    check_variants(TABLES, path, papers, lambda: querist("leaderboard", run, "--reported", path).stdout)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"y\tx\n1,234\t1\n2\t2\n", "line 2: y is 1,234, whose comma may mark decimals or thousands"),
        (b"y;x\n1,5;1\n2.5;2\n", "use one decimal mark"),
        (b"y;x;z\n1;1.200;0,5\n2;900;1\n", "x is 1.200, whose point may mark decimals or thousands"),
        (b"y;x\n1;1.200\n2;900\n", "x is 1.200, whose point"),
        (b"1,2\ny,x,note\n3,4,a\n", "line 1: this looks like data"),
        (b"y,x\n1,2\nY,X,w\n3,4,5\n", "line 3: expected 2 fields"),
        (gzip.compress(b"y,x\n1,2\n", mtime=0) + b"3,4\n", "other bytes follow"),
        (gzip.compress(b"y,x\n1,2\n", mtime=0)[:-3], "truncated"),
        (b"1,2\ny,x\n3,4\n", "line 1: this looks like data, but the header is below it, on line 2"),
        (b"y,x,z\n1,2,\xc3\xa9\n3,4,\xe9\n", "line 3: not valid UTF-8"),
        (b"y,x,Y,y\n1,2,3,4\n", 'the column "y" twice'),
        ("y,x\n1,25".encode("utf-16")[:-1], "line 2: not valid UTF-16LE"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(querist, folder, content, says):
    (folder / "t.csv").write_bytes(content)
    assert says in querist.refuses("regress", folder / "t.csv", "--formula", "y ~ x", "--vcov", "iid")
