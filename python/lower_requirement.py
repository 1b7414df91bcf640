"""Lets the wheel's copy of ICU load on the C++ runtime of any manylinux_2_28 system.

Python's process uses the system's runtime, which may be as old as GCC 8's. ICU needs one function from a
later one: `std::condition_variable::wait`, in the version of GCC 12. The version before it differs only where
a waiting thread is cancelled, which Querist never does. patchelf cannot drop a required version, so this
script rewrites its name and the hash that the loader checks.
"""

import sys
from pathlib import Path

# Each version's name, and the ELF hash of that name.
NEWER = (b"GLIBCXX_3.4.30\0", 0x0297F840)
OLDER = (b"GLIBCXX_3.4.11\0", 0x0297F861)


def main(library: Path) -> None:
    data = library.read_bytes()
    for old, new in [(NEWER[0], OLDER[0]), (NEWER[1].to_bytes(4, "little"), OLDER[1].to_bytes(4, "little"))]:
        if data.count(old) != 1:
            sys.exit(f"{library} does not have {old!r} exactly once, so it cannot be changed safely")
        data = data.replace(old, new)
    library.write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
