"""A policy to start from: it asks stock questions, and answers with what it was told."""

from querist_policy import Move, Turn, answer, ask, serve

QUESTIONS = {
    "docci": ["What colors are there?", "What is in the background?", "What is the lighting?"],
    "movielens": ["Which genre do you like?", "Which decade?", "What is your favorite movie?"],
}


def act(turn: Turn) -> Move:
    questions = QUESTIONS.get(turn.suite, ["Which year do you mean?"])
    asked = len(turn.dialogue)
    if turn.must_ask or (turn.may_ask and asked < len(questions)):
        return ask(questions[asked % len(questions)])
    return answer("\n".join(exchange.reply for exchange in turn.dialogue))


if __name__ == "__main__":
    serve(act)
