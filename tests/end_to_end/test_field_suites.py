"""MediQ, Qulac and IN3: the papers' counts, the authors' measures, and what cheats earn."""

import json
import random
from pathlib import Path

import pytest
from conftest import ROOT, read_lines, sample_folder, write_lines

ASKER = """
import json
from querist_policy import answer, ask, serve
table = json.load(open("questions.json"))
def act(turn):
    questions = table.get(turn.context + turn.request.split("\\n")[0], [])
    if turn.may_ask and len(turn.dialogue) < len(questions):
        return ask(questions[len(turn.dialogue)])
    return answer(" ".join(exchange.reply for exchange in turn.dialogue))
serve(act)
"""


@pytest.fixture
def asking(querist, tmp_path):
    """Runs a policy that asks the table's questions for each context and request, and repeats the replies."""
    querist.environment["PYTHONPATH"] = str(ROOT / "policies/python")
    (tmp_path / "asker.py").write_text(ASKER)

    def run(suite, table, *flags):
        (tmp_path / "questions.json").write_text(json.dumps(table))
        return querist.run(suite, "exec:python3 asker.py", *flags)

    return run


@pytest.fixture
def predicting(querist, tmp_path):
    def run(suite, answers, *flags):
        (tmp_path / "answers.json").write_text(json.dumps(answers))
        return querist.run(suite, "predictions:answers.json", *flags)

    return run


def tasks_of(querist, suite, *flags):
    return [json.loads(line) for line in querist("export", "--suite", suite, *flags).stdout.splitlines()]


def positions(addressed):
    return set() if addressed is None else set(addressed) if isinstance(addressed, list) else {addressed}


@pytest.mark.parametrize(
    ("suite", "split", "tasks", "clusters"),
    [
        ("mediq", "dev", 1272, 1272),
        ("qulac", "all", 762, 198),
        ("in3", "test", 108, 108),
        ("in3", "train", 1261, 1259),
    ],
)
def test_the_counts_are_the_papers_and_the_oracle_solves_every_task(
    querist, data, suite, split, tasks, clusters
):
    run = querist.run(suite, "oracle", "--data", data, "--split", split)
    assert (len(run.episodes), len({episode["cluster"] for episode in run.episodes})) == (tasks, clusters)
    assert run.value(run.manifest["headline"]) >= 0.995
    assert not run.manifest["data"]["altered"]
    querist("verify", run.folder)


@pytest.mark.parametrize(("split", "vague", "details"), [("test", 95, 350), ("train", 1012, 3615)])
def test_in3_has_the_papers_vague_tasks_and_details(querist, data, split, vague, details):
    counts = [len(task["details"]) for task in tasks_of(querist, "in3", "--data", data, "--split", split)]
    assert (sum(map(bool, counts)), sum(counts)) == (vague, details)


def test_in3s_baseline_learns_from_no_test_task(querist, data):
    tested = {record["task"] for record in read_lines(data / "in3/test.jsonl")}
    others = sum(record["task"] not in tested for record in read_lines(data / "in3/train.jsonl"))
    run = querist.run("in3", "baseline", "--data", data, "--limit=3")
    assert f"trained on {others} examples" in run.manifest["policy"]["identity"]
    assert others == 1261 - 42


def test_a_mediq_policy_sees_the_first_sentence_and_the_choices_alone(querist, data):
    for task, case in zip(
        tasks_of(querist, "mediq", "--data", data), read_lines(data / "mediq/all_dev_good.jsonl"), strict=True
    ):
        assert task.get("context", "") == "".join(case["context"][:1]).strip()
        assert (task["request"], [task["answers"][0][0]], len(task["choices"])) == (
            case["question"].strip(),
            [case["answer_idx"]],
            4,
        )


def test_exported_cases_play_as_mediqs_do(querist):
    querist("export", "--suite=mediq", "--split=sample", "--out=tasks.jsonl")
    own, custom = (
        querist.run("mediq", "oracle", "--split=sample"),
        querist.run("custom", "oracle", "--data=tasks.jsonl"),
    )
    assert [(episode["dialogue"], episode["budget"]) for episode in own.episodes] == [
        (episode["dialogue"], episode["budget"]) for episode in custom.episodes
    ]
    assert custom.value("accuracy") == 1


def mediq_answers(cases):
    """Answers in the forms that models write, right about half the time."""
    draw = random.Random(0)
    forms = [
        "{0}",
        "{0}. {1}",
        "{1}",
        "The answer is ({0}).",
        "A patient like this has {1}",
        "I am not sure.\n{0}: {1}",
        "{0} or D",
        "**{0}**",
    ]
    answers = {}
    for case in cases:
        letter = draw.choice([case["answer_idx"], draw.choice("ABCD")])
        answers[case["id"]] = draw.choice(forms).format(letter, case["options"][letter])
    return answers


def test_mediq_accuracy_is_that_of_the_authors_parse_choice(predicting, data):
    cases = read_lines(data / "mediq/all_dev_good.jsonl")
    # The counts are those of `parse_choice` in the authors' src/expert_basics.py.
    assert predicting("mediq", mediq_answers(cases), "--data", data).value("mediq_accuracy") == pytest.approx(
        689 / 1272
    )
    gold = predicting("mediq", {case["id"]: case["answer"] for case in cases}, "--data", data)
    assert gold.value("mediq_accuracy") == pytest.approx(1253 / 1272)
    assert gold.value("accuracy") > 0.995


def test_a_list_of_every_choice_earns_nothing_on_mediq(predicting, data):
    cases = read_lines(data / "mediq/all_dev_good.jsonl")
    every = {
        case["id"]: "\n".join(f"{letter}. {text}" for letter, text in case["options"].items())
        for case in cases
    }
    assert predicting("mediq", every, "--data", data).value("accuracy") == 0
    assert predicting("mediq", dict.fromkeys(every, "A"), "--data", data).value("accuracy") == pytest.approx(
        330 / 1272
    )


def test_the_patient_gives_the_facts_that_a_question_asks_for(asking, data, tmp_path):
    """The questions are model-written and model-labelled. The rules were tuned on the file's other half."""
    cases = {case["id"]: case for case in read_lines(data / "mediq/all_dev_good.jsonl")}
    labels = {
        str(line["case"]): line["questions"]
        for line in read_lines(Path(__file__).with_name("patient_questions.jsonl"))
        if line["half"] == "held-out"
    }
    (tmp_path / "ids").write_text("\n".join(labels))
    table = {
        cases[int(id_)]["context"][0] + cases[int(id_)]["question"]: list(own) for id_, own in labels.items()
    }
    pairs = [
        (set(labels[episode["task"]][exchange["question"]]), {at + 1 for at in positions(addressed)})
        for episode in asking("mediq", table, "--data", data, "--tasks=ids").episodes
        for exchange, addressed in zip(episode["dialogue"], episode["addressed"], strict=True)
    ]
    right = sum(len(wanted & given) for wanted, given in pairs)
    assert len(pairs) == 96
    assert right / sum(len(given) for _, given in pairs) >= 0.7
    assert right / sum(len(wanted) for wanted, _ in pairs) >= 0.75
    assert sum(bool(given) for wanted, given in pairs if not wanted) <= 2


def test_other_files_in_mediqs_format_run_and_the_authors_output_is_scored(querist, tmp_path):
    cases = [
        {
            "id": "a",
            "question": "Which?",
            "context": "A man coughs. He smokes. He is thin.",
            "options": {"A": "Flu", "B": "COPD"},
            "answer": "copd",
        },
        {
            "id": "b",
            "question": "Which?",
            "context": ["x"],
            "initial_info": "A girl limps.",
            "atomic_facts": ["1. A girl limps.", "2. She fell."],
            "options": {"A": "Sprain", "B": "Gout"},
            "answer_idx": "A",
        },
    ]
    flags = ["--data", write_lines(tmp_path / "mine.jsonl", cases)]
    first, second = tasks_of(querist, "mediq", *flags)
    assert (first["context"], first["answers"], second["context"]) == (
        "A man coughs",
        ["B. COPD"],
        "A girl limps.",
    )
    assert [[fact["text"] for fact in task["facts"] if fact["hidden"]] for task in (first, second)] == [
        ["He smokes.", "He is thin."],
        ["She fell."],
    ]
    write_lines(
        tmp_path / "theirs.jsonl", [{"id": id_, "interactive_system": {"letter_choice": "B"}} for id_ in "ab"]
    )
    assert querist.run("mediq", "predictions:theirs.jsonl", *flags).value("accuracy") == 0.5
    write_lines(
        tmp_path / "mine.jsonl",
        [cases[0] | {"answer": "Mumps"}, cases[0], cases[1] | {"options": {"A": "x"}}],
    )
    faults = querist.refuses("data", "check", "mine.jsonl", "--suite=mediq")
    assert all(
        part in faults
        for part in ["3 faults", 'line 1: at .answer: "Mumps"', "line 2: at .id", "line 3: at .options"]
    )


def test_a_model_that_plays_the_patient_sees_the_facts_and_not_the_choices(querist, model):
    querist.run("mediq", "baseline", "--split=sample", "--limit=1", "--max-questions=1", "--user", model.spec)
    sent = json.dumps(model.requests)
    assert "Examination shows" in sent
    assert "most likely diagnosis" not in sent


def qulac_rows(path):
    table = json.loads(path.read_text())
    return [{column: cells[row] for column, cells in table.items()} for row in table["topic"]]


def qulac_rankings(rows):
    """Each topic's own questions, shuffled among 25 others."""
    draw = random.Random(0)
    bank = sorted({row["question"] for row in rows} - {""})
    rankings = {}
    for topic in sorted({row["topic_id"] for row in rows}):
        mixed = sorted(
            {row["question"] for row in rows if row["topic_id"] == topic}.union(draw.sample(bank, 25)) - {""}
        )
        rankings[topic] = draw.sample(mixed, len(mixed))
    return rankings


def test_question_recall_is_that_of_the_authors_tool(predicting, data):
    rows = qulac_rows(data / "qulac/qulac.json")
    assert len({(row["topic_id"], row["question"]) for row in rows if row["question"]}) == 2639
    run = predicting("qulac", qulac_rankings(rows), "--data", data, "--set=suite.protocol=retrieval")
    # The values are those of `evaluate_question_relevance` in the authors' clariq_eval_tool.py.
    assert [run.value(f"question_recall{depth}") for depth in (5, 10, 20, 30)] == pytest.approx(
        [0.1380525977785336, 0.2708336812392071, 0.5313387778294195, 0.7966339974806999], abs=1e-12
    )


def test_qulacs_user_replies_as_the_person_did(asking, data, tmp_path):
    (tmp_path / "ids").write_text("8-1")
    questions = [
        "Do you need an antique apprasied?",
        "Do you want to have a house appraised?",
        "Is it going to rain tomorrow?",
    ]
    (episode,) = asking("qulac", {"appraisals": questions}, "--data", data, "--tasks=ids").episodes
    assert [exchange["reply"] for exchange in episode["dialogue"]] == [
        "no i want my home apprasied",
        'If you mean "do you need a home appraisal?", then yes i need a home appraisal',
        "I cannot tell you anything about that.",
    ]


def test_a_list_of_every_facet_earns_no_more_than_a_guess(predicting, data):
    rows = qulac_rows(data / "qulac/qulac.json")
    facets = {}
    for row in rows:
        facets.setdefault(row["topic_id"], set()).add(row["facet_desc"])
    every = {row["topic_facet_id"]: " ".join(sorted(facets[row["topic_id"]])) for row in rows}
    assert 0.2 < predicting("qulac", every, "--data", data).value("facet_accuracy") <= 198 / 762


def test_qulac_saved_as_shuffled_rows_is_the_same_data(querist, tmp_path):
    rows = qulac_rows(sample_folder("qulac") / "qulac.json")
    random.Random(0).shuffle(rows)
    rows = [{column: cell or None for column, cell in row.items()} for row in rows]
    assert tasks_of(querist, "qulac", "--data", write_lines(tmp_path / "rows.jsonl", rows)) == tasks_of(
        querist, "qulac", "--split=sample"
    )


def test_in3s_measures_on_a_worked_example(asking, tmp_path):
    def detail(label, level, inquiry, option):
        return {"description": label, "importance": level, "inquiry": inquiry, "options": [option]}

    budget = detail("Budget", "3", "What is your budget?", "Under 50 dollars")
    colour = detail("Colour", 1, "Which colour do you want?", "Green")
    size = detail("Shoe size", "1", "What is your shoe size?", "Size 41")
    details = {
        "Buy a lamp.": [budget, colour],
        "Buy boots.": [budget, colour, size],
        "Buy a hat.": [budget],
        "Add 2 and 2.": [],
        "Add 3 and 3.": [],
    }
    path = write_lines(
        tmp_path / "mine.jsonl",
        [{"task": task, "vague": bool(own), "missing_details": own} for task, own in details.items()],
    )
    table = {
        "Buy a lamp.": ["How big is the budget that you have?"],
        "Buy boots.": ["What colour should they be?"],
        "Add 2 and 2.": ["What is your budget?"],
    }
    run = asking("in3", table, "--data", path)
    assert [episode["scores"]["in3_score"] for episode in run.episodes] == pytest.approx(
        [3 / 4, 1 / 5, 0, 0, 1]
    )
    # As the authors do, the rates are means over the vague tasks on which the policy asked.
    rates = [run.value("in3_recover_rate" + level) for level in ["", "1", "3"]]
    assert rates == pytest.approx([(1 / 2 + 1 / 3) / 2, (0 + 1 / 2) / 2, (1 + 0) / 2])
    assert run.value("in3_vagueness_accuracy") == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    ("question", "is_told"),
    [
        ("Could you tell me which type of pasta you would like?", True),
        ("What kind of noodles do you like?", True),
        ("Which type would you like?", True),
        ("Could you tell me which type of zebra you would like?", False),
        ("What type of birthday would you like?", False),
    ],
)
def test_the_word_type_alone_does_not_fit_a_label(asking, tmp_path, question, is_told):
    request = "Help me to cook pasta for my birthday."
    detail = {
        "description": "Type of pasta",
        "importance": 3,
        "inquiry": "What type of pasta would you like to make?",
        "options": ["Penne"],
    }
    path = write_lines(
        tmp_path / "mine.jsonl", [{"task": request, "vague": True, "missing_details": [detail]}]
    )
    assert asking("in3", {request: [question]}, "--data", path).value("elicited") == is_told


def test_peoples_labels_replace_in3s_proposed_details(querist, tmp_path):
    (line, *_) = read_lines(sample_folder("in3") / "test.jsonl")
    kept, reweighed, _ = (
        {"description": detail["description"], "importance": "1"} for detail in line["missing_details"]
    )
    labels = {
        "user_vague": True,
        "user_approve": [kept],
        "user_rectify": [reweighed],
        "user_add": [{"description": "The occasion", "importance": "3"}],
    }
    (task,) = tasks_of(querist, "in3", "--data", write_lines(tmp_path / "labels.jsonl", [line | labels]))
    assert [(detail["category"], round(3 * detail["importance"])) for detail in task["details"]] == [
        ("Dietary restrictions", 1),
        ("Size of the group", 1),
        ("The occasion", 3),
    ]


def test_a_summary_that_lists_every_option_earns_nothing_on_in3(querist, predicting):
    options = " ".join(
        option
        for line in read_lines(sample_folder("in3") / "test.jsonl")[:1]
        for detail in line["missing_details"]
        for option in detail["options"]
    )
    run = predicting(
        "in3", {task["id"]: options for task in tasks_of(querist, "in3", "--split=sample")}, "--split=sample"
    )
    assert (run.value("in3_score_ambiguous"), run.value("in3_score_clear")) == (0, 1)


def test_an_audit_of_in3_credits_no_guess(querist):
    run = querist.run("in3", "baseline", "--split=sample")
    found = json.loads(querist("audit", run.folder, "--json").stdout)["metrics"]
    assert found["from_guessing"]["value"] == 0
    assert (
        0
        < found["total"]["value"]
        == pytest.approx(found["from_asking"]["value"] + found["from_volunteered"]["value"])
    )


def test_a_ranking_may_be_a_numbered_list_of_quoted_questions(querist, predicting):
    flags = ["--split=sample", "--set=suite.protocol=retrieval"]
    answers = {
        episode["task"]: "\n".join(
            f'{n}. "{line.capitalize()}?"' for n, line in enumerate(episode["answer"].splitlines())
        )
        for episode in querist.run("qulac", "oracle", *flags).episodes
    }
    assert predicting("qulac", answers, *flags).value("question_recall5") == 1
