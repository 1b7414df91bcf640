"""Whether asking moves the baseline's score on PACIFIC's 277 dialogues, by the wild cluster bootstrap.

Querist's time is that of the whole command, which also reads the table and inverts the test for an interval.
"""

import json
import math
import tempfile

import pandas
import statsmodels.formula.api
from racing import cores, querist, race, require
from wildboottest.wildboottest import wildboottest

DRAWS = 9999


def main(folder: str) -> None:
    querist("run", "--suite=pacific", "--policy=baseline", "--ask=open", "--ask=none", "--out", folder)
    querist("export", folder, "--out", f"{folder}/episodes.csv")
    episodes = pandas.read_csv(f"{folder}/episodes.csv")
    table = pandas.DataFrame(
        {
            "y": episodes["pacific_f1"],
            # The effect of asking is so clear that any bootstrap gives 0. That of a task's parity is not.
            "odd": episodes.groupby("ask").cumcount() % 2,
            "asks": (episodes["ask"] == "open").astype(int),
            "cluster": episodes["cluster"].factorize()[0],
        }
    )
    table.to_csv(f"{folder}/table.csv", index=False)
    formula = "y ~ asks + odd"
    model = statsmodels.formula.api.ols(formula, table)

    def ours() -> dict[str, float]:
        flags = ["--formula", formula, "--cluster=cluster", "--bootstrap", "--vcov=cr1", "--json"]
        found = json.loads(querist("regress", f"{folder}/table.csv", *flags))["coefficients"]
        return {name: found[name]["p"] for name in ["asks", "odd"]}

    def theirs() -> dict[str, float]:
        found = wildboottest(model, B=DRAWS, cluster=table["cluster"], seed=1, show=False)["p-value"]
        return {name: found[name] for name in ["asks", "odd"]}

    own = ours()
    for name, p in theirs().items():
        # Their draws are independent, so they agree within Monte Carlo error.
        require(abs(own[name] - p) <= 4 * math.sqrt(2 * (p * (1 - p) + 1e-4) / DRAWS), f"{own[name]} and {p}")
    title = f"Wild bootstrap of 3 coefficients, {table['cluster'].nunique()} clusters, {cores()} threads"
    race(f"{title}, wildboottest", 5, ours, theirs, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
