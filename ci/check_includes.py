"""Checks that includes point one way, and that no policy can reach the intent.

Usage: check_includes.py ROOT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = {"metrics", "harness"}
PARTS = {"suites", "simulators", "policies", "results"}
MAY_USE = {
    "include": set(),
    "metrics": set(),
    "harness": {"include", "metrics"},
    **dict.fromkeys(PARTS, CORE),
    "study": CORE | {"simulators", "results"},
    "training": CORE | {"policies"},
    "library": CORE | PARTS,
    "python": CORE | PARTS,
    "cli": CORE | PARTS | {"library", "study", "training"},
}
INTENT = "harness/core/intent.hpp"
HEAVY = ("nlohmann/json.hpp", "torch/", "ATen/", "httplib.h", "Eigen/", "boost/", "CLI/", "toml++/")
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)

Includes = dict[str, list[tuple[str, str]]]


def read_includes(root: Path) -> Includes:
    """Each source file's includes, as the opening mark and the name."""
    return {
        path.relative_to(root).as_posix(): INCLUDE.findall(path.read_text(encoding="utf-8"))
        for layer in MAY_USE
        for path in sorted((root / layer).rglob("*"))
        if path.suffix in {".cpp", ".hpp", ".h", ".cu", ".cuh"}
    }


def reachable(start: str, includes: Includes) -> set[str]:
    found: set[str] = set()
    waiting = [start]
    while waiting:
        names = {name for _, name in includes.get(waiting.pop(), [])} - found
        found |= names
        waiting += names
    return found


def faults(includes: Includes) -> Iterator[str]:
    for path, lines in includes.items():
        layer = path.split("/")[0]
        for mark, name in lines:
            used = name.split("/")[0]
            if used in MAY_USE and used != layer and used not in MAY_USE[layer]:
                yield f"{path}: includes {name}, but {layer} may not use {used}"
            elif mark == '"' and name not in includes:
                yield f"{path}: name {name} from the project's root"
            elif path.endswith(".hpp") and path != "cli/flags.hpp" and name.startswith(HEAVY):
                yield f"{path}: {name} is too heavy for a header"
        if layer == "policies" and INTENT in reachable(path, includes):
            yield f"{path}: reaches {INTENT}, which no policy may see"


def main(root: str) -> int:
    found = list(faults(read_includes(Path(root))))
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
