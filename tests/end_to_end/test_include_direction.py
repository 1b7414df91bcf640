import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    ("path", "included", "complaint"),
    [
        ("suites/a.cpp", '"harness/core/task.hpp"', ""),
        ("metrics/a.cpp", '"harness/core/task.hpp"', "metrics may not use harness"),
        ("suites/a.cpp", '"policies/b.hpp"', "suites may not use policies"),
        ("library/a.cpp", '"cli/b.hpp"', "library may not use cli"),
        ("harness/a.cpp", '"library/b.hpp"', "harness may not use library"),
        ("results/a.cpp", "<cli/b.hpp>", "results may not use cli"),
        ("policies/a.cpp", '"harness/core/task.hpp"', "reaches harness/core/intent.hpp"),
        ("policies/a.cpp", '"../harness/core/intent.hpp"', "from the project's root"),
        ("harness/a.hpp", "<nlohmann/json.hpp>", "too heavy for a header"),
    ],
)
def test_the_check_catches_each_wrong_direction(tmp_path, path, included, complaint):
    sources = {
        "harness/core/intent.hpp": "",
        "harness/core/task.hpp": '#include "harness/core/intent.hpp"',
        path: f"#include {included}",
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, ROOT / "ci/check_includes.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == bool(complaint)
    assert complaint in result.stdout
