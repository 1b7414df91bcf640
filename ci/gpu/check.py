"""Loads the library that ci/gpu-check builds, and runs its parts.

Usage: check.py LIBRARY cuda|cpu [agreement] [paper_size] [race]

On `cpu`, with the tests' library, it is a dry run at a tiny size, whose times mean nothing.
"""

import sys

import agreement
import paper_size
import race
import torch

PARTS = {"agreement": agreement.check_all, "paper_size": paper_size.race_all, "race": race.race_all}


def main(library: str, device: str, *parts: str) -> int:
    torch.ops.load_library(library)
    if device == "cuda" and not torch.cuda.is_available():
        print("gpu-check: everything is built, but PyTorch finds no GPU", file=sys.stderr)
        return 2
    where = torch.cuda.get_device_name() if device == "cuda" else "A dry run without a GPU"
    print(f"{where}, PyTorch {torch.__version__}")
    try:
        for part in parts:
            print()
            PARTS[part](device)
    except agreement.DisagreementError as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
