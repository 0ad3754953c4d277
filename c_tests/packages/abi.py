#!/usr/bin/env python3
"""usage: abi.py LIBRARY [--add]

Holds the exported symbols, prototypes, struct layouts and enum values against abi.txt, which is for 64-bit
systems. A line of that file may never change or go. --add puts in the lines that are new.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

LIST = Path(__file__).with_name("abi.txt")
INCLUDE = Path(__file__).resolve().parents[2] / "include"
# Only Plait allocates these, so they may grow at their end.
OPEN_ENDED = {"plait_error", "plait_task_info", "plait_script_info", "plait_field_info"}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def probe(header: str) -> str:
    """A C program that prints what the compiler makes of the header."""
    lines = [
        f'printf("enum {name} = %d\\n", {name});'
        for name in re.findall(r"^  (PLAIT_\w+) = ", header, re.MULTILINE)
    ]
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.DOTALL):
        if struct not in OPEN_ENDED:
            lines.append(f'printf("size {struct} %zu\\n", sizeof({struct}));')
        for declaration, field in re.findall(r"^  (.*?(\w+)(?:\[\d+\])?);", body, re.MULTILINE):
            lines.append(f'printf("field {struct} at %zu: {declaration}\\n", offsetof({struct}, {field}));')
    return "#include <plait.h>\n#include <stdio.h>\nint main(void) {\n" + "\n".join(lines) + "\n}\n"


def describe(library: str) -> set[str]:
    header = re.sub(r"/\*.*?\*/", "", (INCLUDE / "plait.h").read_text(encoding="utf-8"), flags=re.DOTALL)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "probe.c").write_text(probe(header), encoding="utf-8")
        output_of(
            "gcc",
            "-std=c11",
            "-I",
            INCLUDE,
            "-aux-info",
            folder / "info",
            folder / "probe.c",
            "-o",
            folder / "probe",
        )
        facts = set(output_of(folder / "probe").splitlines())
        prototypes = re.findall(
            r"plait\.h:\d+:\w+ \*/ (?:extern|static) (.*?);", (folder / "info").read_text()
        )
    facts |= {f"function {prototype}" for prototype in prototypes}
    facts |= {
        " ".join(typedef.split())
        for typedef in re.findall(r"^typedef [^{;]*\(\*[^;]*;|^typedef uint64_t \w+;", header, re.MULTILINE)
    }
    exported = set(output_of("nm", "-D", "--defined-only", "--format=just-symbols", library).split())
    declared = set(re.findall(r"(\w+) \(", "\n".join(prototypes)))
    if exported != declared:
        sys.exit(f"exported but not in the header, or the reverse: {sorted(exported ^ declared)}")
    return facts


def main() -> None:
    found, promised = describe(sys.argv[1]), set(LIST.read_text(encoding="utf-8").splitlines())
    if broken := promised - found:
        sys.exit("These were promised, and have changed or gone:\n" + "\n".join(sorted(broken)))
    if "--add" in sys.argv:
        LIST.write_text("\n".join(sorted(found)) + "\n", encoding="utf-8")
    elif new := found - promised:
        sys.exit(
            f"If these are meant for ever, run {sys.argv[0]} {sys.argv[1]} --add\n" + "\n".join(sorted(new))
        )


if __name__ == "__main__":
    main()
