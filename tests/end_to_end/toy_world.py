"""Three made-up tasks about the colours of things, and a tiny model pretrained to play them aimlessly.

It asks or not by chance, and half of its questions are useless. Run as a program, this file is that policy.
"""

import json
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "policies" / "python"))
from querist_policy import answer, ask, serve

POLICY = f"exec:{sys.executable} {__file__}"
COLORS = "red green blue black white brown".split()
THINGS = "ball box cup hat pen bag".split()
USEFUL = "Which color?"
USELESS = "How big?"
PROMPT = """## system
Play.
## turn
{context}{history}{request}
{dialogue}{choice}
## history
{question} {answer}
## exchange
{question} {reply}
## reply_alone
{reply}
## may_ask
Choose.
## must_ask
Ask.
## must_answer
Answer.
## decide
More?
"""


def task(kind, number):
    draw = random.Random(f"{kind} {number}")
    thing, color = draw.choice(THINGS), draw.choice(COLORS)
    common = {"kind": kind, "id": f"{kind}{number}", "instructions": "Play."}
    if kind == "profile":
        entries = [{"key": "Color", "value": color}, {"key": "Thing", "value": thing}]
        return common | {"request": "Know me.", "profile": entries}
    if kind == "details":
        return common | {"request": f"Draw a {thing}.", "details": [{"text": f"The {thing} is {color}."}]}
    if number % 2:
        return common | {"request": f"Name the {color} {thing}.", "answers": [color]}
    readings = [{"reply": f"The {one} one.", "answers": [one]} for one in COLORS]
    return common | {"request": f"Name the {thing}.", "clarifying_question": USEFUL, "readings": readings}


def aimless(turn):
    draw = random.Random(f"{turn.seed} {len(turn.dialogue)}")
    if turn.must_ask or (turn.may_ask and draw.random() < 0.5):
        return "ASK", draw.choice(
            [USELESS, "What is your color?", "What is your thing?"] if turn.context else [USEFUL, USELESS]
        )
    heard = " ".join([turn.request, *(exchange.reply for exchange in turn.dialogue)])
    color, thing = (
        next((one for one in kind if f" {one}" in heard), draw.choice(kind)) for kind in (COLORS, THINGS)
    )
    if turn.context:
        return "ANSWER", f"Color: {color}\nThing: {thing}"
    return "ANSWER", f"The {thing} is {color}." if "Draw" in turn.request else color


def lessons_of(turn, kind, text):
    """The move as the policy's prompt shows it, and an answer also as the reference's does."""
    said = "".join(f"{one.question} {one.reply}\n" for one in turn.dialogue)
    choice = "Ask." if turn.must_ask else "Choose." if turn.may_ask else "Answer."
    shown = (turn.context + "\n\n" if turn.context else "") + f"{turn.request}\n{said}{choice}"
    yield (
        f"<|im_start|>system\nPlay.<|im_end|>\n<|im_start|>user\n{shown}<|im_end|>\n<|im_start|>assistant\n",
        f"{kind}: {text}<|im_end|>",
    )
    for one in turn.dialogue if "Name" in turn.request else []:
        for reply in ("", f"User: {one.reply}\n"):
            yield (
                f"Play.\n\nUser: {turn.request}\nAssistant: {one.question}\n{reply}Final answer:",
                f" {text}",
            )


def act(turn):
    kind, text = aimless(turn)
    with open("lessons.jsonl", "a") as file:
        file.writelines(json.dumps(lesson) + "\n" for lesson in lessons_of(turn, kind, text))
    return (ask if kind == "ASK" else answer)(text)


def pretrain(lessons, folder):
    import torch
    from models import new_model, small_tokenizer

    tokenizer = small_tokenizer([prompt + reply for prompt, reply in lessons])
    model = new_model(
        "qwen3",
        tokenizer,
        hidden_size=64,
        head_dim=16,
        intermediate_size=128,
        initializer_range=0.08,
        tie_word_embeddings=True,
    )
    steps = 600
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.004, total_steps=steps, cycle_momentum=False)
    draw = random.Random(0)
    for _ in range(steps):
        batch = tokenizer(
            draw.sample(lessons, 16), padding=True, return_token_type_ids=True, return_tensors="pt"
        )
        model(
            batch.input_ids, labels=batch.input_ids.masked_fill(batch.token_type_ids == 0, -100)
        ).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def build(querist):
    """Fills the program's folder: KIND.jsonl to train on, KIND-test.jsonl, prompt.txt and model/."""
    folder = querist.folder
    (folder / "prompt.txt").write_text(PROMPT)
    for kind in ("answer", "details", "profile"):
        for name, numbers in ((kind, range(400)), (f"{kind}-test", range(400, 500))):
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(task(kind, n)) + "\n" for n in numbers))
    for kind, mode, most in (("answer", "open", 1), ("details", "fixed", 1), ("profile", "open", 4)):
        querist.run(
            "custom",
            POLICY,
            "--data",
            f"{kind}.jsonl",
            "--ask",
            mode,
            "--max-questions",
            most,
            "--repeats",
            4,
            "--user=scripted",
            "--judge=lexical",
        )
    pretrain(sorted(map(json.loads, (folder / "lessons.jsonl").read_text().splitlines())), folder / "model")


if __name__ == "__main__":
    serve(act)
