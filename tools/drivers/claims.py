"""What must be true of each chip, beyond that nothing fails."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from chips import ADA, ANV, M1, NVK, RADV, RDNA3, TURNIP, VEGA, XE
from visit import Visit

# A chain may be this many times as long as the chain of products, on these chips.
CHAIN_LIMIT = 1.1
CHAINS = {
    "chains/mads": [RDNA3, VEGA, XE, ADA, M1],
    "chains/expressions": [RDNA3, VEGA, XE, ADA, M1],
    "chains/fmas": [RDNA3, VEGA, XE, ADA],
    "chains/half2_mads": [RDNA3],
    "chains/half2_expressions": [RDNA3],
}


@dataclass(frozen=True)
class Syntax:
    """Patterns for lines of a driver's machine code. The first two capture a label's name."""

    label: str
    branch: str
    load: str
    local_load: str
    local_store: str


SYNTAX = {
    RADV: Syntax(
        r"^(BB\d+):", r"s_c?branch\w* (BB\d+)", r"_load_|ds_read", r"ds_(load|read)", r"ds_(store|write)"
    ),
    ANV: Syntax(r"^(L\d+):", r"while .* (L\d+)", r"_read|atomic", r"; untyped_read", r"; untyped_write"),
    TURNIP: Syntax(r"^(l\d+):", r"#(l\d+)", r"\bld[gl]\b|\bldib\b|atomic", r"\bldl\.", r"\bstl\."),
    NVK: Syntax(r"^block\S* \d+ (L\d+)", r"bra .*(L\d+)", r"\bld\.|atom", r"ld\.shared", r"st\.shared"),
}


def broken(visit: Visit) -> Iterator[str]:
    if visit.facts:
        yield from device(visit)
    yield from chains(visit)
    yield from wait_loops(visit)
    yield from volatile_order(visit)


def device(visit: Visit) -> Iterator[str]:
    if visit.chip.driver is TURNIP and not visit.facts["version"].startswith("OpenCL 3.1"):
        yield f"the device is {visit.facts['version']}, not OpenCL 3.1"
    if visit.chip.driver is RADV and visit.facts["svm"] == "0":
        yield "the device offers no SVM"


def chains(visit: Visit) -> Iterator[str]:
    lengths = {name: counts.instructions for name, counts in visit.counts().items()}
    if "chains/products" not in lengths:
        return
    products = lengths["chains/products"]
    for name, chips in CHAINS.items():
        if visit.chip not in chips or not visit.settings.only.search(name):
            continue
        if name not in visit.kernels:
            yield f"{name}: it was not compiled"
        elif lengths[name] > CHAIN_LIMIT * products:
            yield f"{name}: it has {lengths[name]} instructions, and the chain of products {products}"


def has_loop_with_load(code: list[str], syntax: Syntax) -> bool:
    labels: dict[str, int] = {}
    last_load = -1
    for number, line in enumerate(code):
        if label := re.search(syntax.label, line):
            labels[label[1]] = number
        elif re.search(syntax.load, line):
            last_load = number
        elif (branch := re.search(syntax.branch, line)) and labels.get(branch[1], number) < last_load:
            return True
    return False


def wait_loops(visit: Visit) -> Iterator[str]:
    syntax = SYNTAX.get(visit.chip.driver)
    for name, pipeline in visit.kernels.items():
        if not name.startswith("waits/"):
            continue
        # Honeykrisp shows no machine code, but counts its loops.
        kept = has_loop_with_load(pipeline.code, syntax) if syntax else pipeline.statistics.get("Loops") != 0
        if not kept:
            yield f"{name}: the machine code has no loop that loads"


def volatile_order(visit: Visit) -> Iterator[str]:
    """The kernel stores to local memory four times, and loads twice after each."""
    syntax = SYNTAX.get(visit.chip.driver)
    pipeline = visit.kernels.get("features/volatile_local")
    if not syntax or not pipeline:
        return
    accesses = "".join(
        "L" if re.search(syntax.local_load, line) else "S" if re.search(syntax.local_store, line) else ""
        for line in pipeline.code
    )
    if not re.fullmatch("(SLL){4}", accesses):
        yield f"features/volatile_local: its local stores and loads come in the order {accesses}"
