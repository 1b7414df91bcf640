"""Text in any script is scored whole, and no encoding is guessed."""

import json

import pytest
from conftest import write_lines

WORDS = {
    "shift_jis": "七人の侍",
    "gbk": "霸王别姬",
    "cp1251": "Сталкер",
    "cp1252": "Café",
    "iso-2022-jp": "羅生門",
}


def task_line(word):
    return json.dumps({"kind": "answer", "id": word, "request": "?", "answers": [word]}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", [*WORDS, "utf-16-le"])
def test_a_named_encoding_gives_the_clean_files_result(querist, tmp_path, encoding):
    word = WORDS.get(encoding, "Сталкер")
    text = f"{task_line('plain')}\n{task_line(word)}\n"
    (tmp_path / "clean.jsonl").write_text(text)
    (tmp_path / "saved.jsonl").write_text(text, encoding=encoding)
    # The predictions stay in UTF-8, as a program writes them.
    (tmp_path / "answers.json").write_text(json.dumps({word: word, "plain": "plain"}, ensure_ascii=False))
    clean = querist.run("custom", "predictions:answers.json", "--data=clean.jsonl")
    saved = querist.run("custom", "predictions:answers.json", "--data=saved.jsonl", "--encoding", encoding)
    assert (saved.value("em"), saved.manifest["signature"]) == (1, clean.manifest["signature"])
    querist("verify", saved.folder)
    assert word in querist("show", saved.folder, word).stdout


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "cp1251", "cp1252"])
def test_every_reader_names_the_line_and_the_flag(querist, tmp_path, encoding):
    word = WORDS[encoding]
    run = querist.run("docci", "baseline", "--split=sample", "--limit=2").folder
    rows = "".join(f"{n * 7 % 13},{word if n % 2 else 'plain'},{n % 9}\n" for n in range(1, 40))
    for text, command, result in [
        (f"y,g,c\n{rows}", ["regress", "file", "--formula=y~g", "--cluster=c", "--reference=g=plain"], word),
        (
            f"system,suite,metric,value,protocol,source\n{word},b,f1,1,c,d",
            ["leaderboard", run, "--reported=file"],
            word,
        ),
        (
            f'\n{{"prediction": "{word}", "references": ["{ascii_json(word)}"]}}',
            ["score", "file", "--metric=em"],
            "1.0000",
        ),
        (f"\n{task_line(word)}", ["export", "--suite=custom", "--data=file"], word),
    ]:
        (tmp_path / "file").write_text(text, encoding=encoding)
        refusal = querist.refuses(*command)
        assert ("file: line 2: not valid UTF-8" in refusal, "--encoding NAME" in refusal) == (True, True)
        assert result in querist(*command, "--encoding", encoding).stdout


def ascii_json(word):
    return json.dumps(word).strip('"')


def test_a_wrong_or_unknown_encoding_is_refused(querist, tmp_path):
    (tmp_path / "file").write_bytes(b'{"prediction": "a", "references": ["a"]}\n\n{"prediction": "\x81 "}')
    assert "line 3: not valid shift_jis" in querist.refuses(
        "score", "file", "--metric=em", "--encoding=shift_jis"
    )
    assert '"klingon" is unknown' in querist.refuses("score", "file", "--metric=em", "--encoding=klingon")
    (tmp_path / "file").write_text('{"prediction": "a", "references": ["a"]}', encoding="utf-16-le")
    assert "--encoding" in querist.refuses("score", "file", "--metric=em")


def test_score_refuses_rouge_where_it_would_lose_the_text(querist, tmp_path):
    def rouge(pairs, *flags, status=0):
        lines = [{"prediction": prediction, "references": [reference]} for prediction, reference in pairs]
        return querist(
            "score", write_lines(tmp_path / "pairs", lines), "--metric=rouge1", *flags, status=status
        )

    russian = [("Кошка спит 2 часа", "Поезд идёт 2 дня")]
    refusal = rouge([("a cat", "a cat")] + russian * 9, status=2).stderr
    assert ("item 2" in refusal, "--tokenize unicode" in refusal) == (True, True)
    # One word in four is shared. rouge-score sees only that one.
    assert "0.2500" in rouge(russian, "--tokenize=unicode").stdout
    assert "1.0000" in rouge(russian, "--tokenize=ascii").stdout
    assert "drops letters from 1 of 1" in rouge([("a café", "the café")]).stderr


def test_a_runs_rouge_keeps_every_script(querist, tmp_path):
    profile = [{"key": "Genre", "value": "джаз"}, {"key": "Tempo", "value": "медленный"}]
    write_lines(
        tmp_path / "tasks.jsonl", [{"kind": "profile", "id": "a", "request": "Play.", "profile": profile}]
    )
    (tmp_path / "answers.json").write_text(json.dumps({"a": "Genre: рок\nTempo: медленный"}))
    run = querist.run("custom", "predictions:answers.json", "--data=tasks.jsonl")
    assert run.value("rougeL") == 0.75
    assert "tok:unicode" in run.summary["metrics"]["rougeL"]["signature"]
