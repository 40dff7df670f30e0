#!/usr/bin/env python3
"""Fails if the files of a crate import each other in a circle. Its arguments are the crates' `src` folders.

It reads paths as text, follows `pub use` to the file that defines a name, and leaves out unit tests.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

RustPath = tuple[str, ...]
USE = re.compile(r"^\s*(pub(?:\([a-z]+\))? )?use ([^;]+);", re.MULTILINE)


def module_of(file: Path, folder: Path) -> RustPath:
    parts = file.relative_to(folder).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts


def code_of(file: Path) -> str:
    code = file.read_text().split("#[cfg(test)]\nmod tests")[0]
    return re.sub(r"//.*|pub\(in [^)]*\)", "", code)


def leaves(tree: str) -> list[str]:
    """`a::{b, c}` gives `a::b` and `a::c`."""

    def spread(group: re.Match[str]) -> str:
        return ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())

    while "{" in tree:
        tree = re.sub(r"([\w:]*)\{([^{}]*)\}", spread, tree)
    return [leaf.split(" as ")[0] for leaf in tree.split(",")]


class Crate:
    def __init__(self, folder: Path) -> None:
        self.code = {module_of(file, folder): code_of(file) for file in folder.rglob("*.rs")}
        self.reexports = {
            (*module, path[-1]): path
            for module, code in self.code.items()
            for public, tree in USE.findall(code)
            for leaf in leaves(tree)
            if public and (path := self.absolute(module, leaf))
        }

    def absolute(self, module: RustPath, text: str) -> RustPath | None:
        """`None` for a path that leads out of the crate, or starts at an imported name."""
        path = tuple(text.split("::"))
        if path[0] == "crate":
            return path[1:]
        if path[0] != "super" and (*module, path[0]) not in self.code:
            return None
        while path[0] == "super":
            module, path = module[:-1], path[1:]
        return module + path

    def definer(self, path: RustPath) -> RustPath:
        length = max(length for length in range(len(path) + 1) if path[:length] in self.code)
        origin = self.reexports.get(path[: length + 1]) if length < len(path) else None
        return self.definer(origin) if origin else path[:length]

    def imports(self, module: RustPath) -> Iterator[RustPath]:
        code = self.code[module]
        texts = [leaf for public, tree in USE.findall(code) if not public for leaf in leaves(tree)]
        texts += re.findall(r"(?<![\w:])[a-z_0-9]+(?:::\w+)+", USE.sub("", code))
        for text in texts:
            if path := self.absolute(module, text):
                yield self.definer(path)


def main() -> int:
    status = 0
    for folder in sys.argv[1:]:
        crate = Crate(Path(folder))
        graph = {module: set(crate.imports(module)) - {module} for module in crate.code}
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = " imports ".join("::".join(module) or "the root" for module in reversed(error.args[1]))
            print(f"error: in {folder}, {circle}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
