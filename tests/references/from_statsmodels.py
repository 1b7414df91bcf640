"""Prints statsmodels' results on panel.csv, and a wild bootstrap done the slow way, by refitting with it."""

import csv
import itertools
import re
import sys

import numpy as np
import pandas as pd
import statsmodels
import statsmodels.formula.api as smf

panel = pd.read_csv("panel.csv")
out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(["version", "formula", "flags", "term", "estimate", "se", "df", "p"])
version = f"statsmodels {statsmodels.__version__}"


def clustered(groups):
    return {"cov_type": "cluster", "cov_kwds": {"groups": groups}, "use_t": True}


for formula, theirs, flags, options in [
    ("y ~ x * arm + z", "", "--vcov iid", {}),
    ("y ~ x * arm + z", "", "--vcov hc1", {"cov_type": "HC1", "use_t": True}),
    ("y ~ x * arm + z", "", "--cluster firm --vcov cr1", clustered(panel.firm)),
    ("y ~ x + z", "", "--cluster firm,year", clustered(panel[["firm", "year"]].to_numpy())),
    (
        "y ~ x | firm",
        "y ~ x + C(firm)",
        "--cluster firm --vcov cr1 --count-effects full",
        clustered(panel.firm),
    ),
]:
    fit = smf.ols(theirs or formula, panel).fit(**options)
    for term in ["x"] if theirs else fit.params.index:
        name = re.sub(r"\[T\.(\w)\]", r"=\1", term).replace("Intercept", "(Intercept)")
        out.writerow([version, formula, flags, name, fit.params[term], fit.bse[term], "", fit.pvalues[term]])


def t_of_z(y):
    fit = smf.ols("y ~ z + x", panel.assign(y=y)).fit(**clustered(panel.year))
    return abs(fit.tvalues["z"])


null = smf.ols("y ~ x", panel).fit()
signs = itertools.product([1, -1], repeat=12)
draws = np.array([t_of_z(null.fittedvalues + null.resid * np.array(each)[panel.year]) for each in signs])
p = np.mean(draws >= t_of_z(panel.y) * (1 - 1e-12))
out.writerow([version, "y ~ x + z", "--cluster year --bootstrap", "z", "", "", "", p])
