"""Tuff's instructions beside another compiler's, on the benchmark's kernels."""

import re
import subprocess
from statistics import geometric_mean

from chips import ADRENO_740, RDNA3, XE
from client import Pipeline, Process
from debian import PEERS
from programs import Program
from visit import Visit

NAMES = {RDNA3: "clang", XE: "Rusticl", ADRENO_740: "Rusticl"}

# The Gallium driver for Rusticl to use, and the setting that has it print each shader.
RUSTICL_VARIABLES = {
    XE: {"RUSTICL_ENABLE": "iris", "INTEL_DEBUG": "cs"},
    ADRENO_740: {"RUSTICL_ENABLE": "freedreno", "IR3_SHADER_DEBUG": "cs"},
}


def instructions(visit: Visit, programs: list[Program]) -> dict[str, int]:
    """The peer's, for each kernel that both it and Tuff built."""
    counts = clang(programs) if visit.chip is RDNA3 else rusticl(visit, programs)
    return {name: counts[name] for name in visit.kernels if name in counts}


def clang(programs: list[Program]) -> dict[str, int]:
    """With ROCm's device libraries. A function that is not inlined counts once in each kernel."""
    llvm = PEERS.folder / "usr/lib/llvm-22"
    libraries = next(PEERS.folder.glob("usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode"))
    # Started by a dynamic loader, clang knows neither its own path nor that of its headers.
    command = [*PEERS.start(), llvm / "bin/clang", "-fintegrated-cc1", "-resource-dir", llvm / "lib/clang/22"]
    command += ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", f"--rocm-device-lib-path={libraries}"]
    command += ["-D__IMAGE_SUPPORT__", "-O3", "-S", "-o", "-"]
    counts = {}
    for program in programs:
        built = subprocess.run(
            [*command, *program.options.split(), program.path], capture_output=True, text=True
        )
        functions = dict(re.findall(r"^(\w+): +; @(.*?)^\.Lfunc_end", built.stdout, re.MULTILINE | re.DOTALL))
        for name in functions:
            reached = [name]
            for function in reached:
                reached += set(re.findall(r"(\w+)@rel32@lo", functions[function])) & set(functions) - set(
                    reached
                )
            code = "".join(functions[function] for function in reached)
            counts[f"{program.name}/{name}"] = len(re.findall(r"^\t[a-z]", code, re.MULTILINE))
    return counts


def rusticl(visit: Visit, programs: list[Program]) -> dict[str, int]:
    # Rusticl reads libclc at an absolute path. A copy that has a relative one finds the tree's.
    library = visit.stage.folder / f"rusticl-{visit.chip.name}.so"
    original = (PEERS.libraries / "libRusticlOpenCL.so.1").read_bytes()
    library.write_bytes(original.replace(b"/usr/lib/clc/", b"usr//lib/clc/"))
    command = [*visit.stage.start(visit.chip), visit.settings.build / "tuff-drivers", library]
    variables = visit.stage.variables(visit.chip, validate=False) | RUSTICL_VARIABLES[visit.chip]
    process = Process(command, variables, PEERS.folder, visit.settings.time_limit)
    visit.note("Rusticl", process.ask("describe"))

    counts: dict[str, int] = {}
    alone = visit.stage.folder / f"kernel-{visit.chip.name}.cl"
    for program in programs:
        for kernel, source in split_kernels(program).items():
            name = f"{program.name}/{kernel}"
            if name not in visit.kernels:
                continue
            alone.write_text(source)
            # Intel's driver compiles at the build, and Adreno's at the launch.
            lines = process.ask("build", alone, program.options).lines
            lines += process.ask("launch", kernel, program.groups.get(kernel, program.group)).lines
            if not process.alive:
                visit.faults.append(f"{name}: Rusticl ended its process")
                return counts
            if found := variants(lines, visit.kernels[name]):
                counts[name] = min(found)
    process.finish()
    return counts


def split_kernels(program: Program) -> dict[str, str]:
    """A source for each, since Rusticl's shaders have no names. The benchmark has no other functions."""
    command = ["cc", "-E", "-P", "-x", "c", "-D__IMAGE_SUPPORT__", str(program.path)]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    kernels = {}
    pragmas = ""
    for part in re.split(r"(?=kernel void )", text):
        if name := re.match(r"kernel void (\w+)", part):
            kernels[name[1]] = pragmas + part
        pragmas += "".join(re.findall(r"^#pragma OPENCL.*\n", part, re.MULTILINE))
    return kernels


def variants(lines: list[str], tuffs: Pipeline) -> list[int]:
    """Rusticl compiles a kernel with and without a global offset. On Intel it compiles both for each SIMD
    width, and only counts at one width compare."""
    width = tuffs.statistics.get("Max dispatch width")
    pattern = rf"^SIMD{width} shader: (\d+) instr" if width else r"; CL prog \S+ (\d+) instr,"
    return [int(count) for count in re.findall(pattern, "\n".join(lines), re.MULTILINE)]


def table(visits: list[Visit]) -> str:
    """In Markdown, with three columns for each chip."""
    kernels = dict.fromkeys(name for visit in visits for name in visit.peer)
    rows = {name: [f"`{name.partition('/')[2]}`"] for name in kernels}
    head = ["Kernel"]
    means = ["**geometric mean**"]
    for visit in visits:
        theirs = visit.peer
        ours = {name: counts.instructions for name, counts in visit.counts().items()}
        ratios = {name: ours[name] / theirs[name] for name in theirs}
        head += [f"Tuff, {visit.chip.name}", NAMES[visit.chip], "Ratio"]
        means += ["", "", f"**{geometric_mean(ratios.values()):.2f}**" if ratios else ""]
        for name, row in rows.items():
            row += [str(ours[name]), str(theirs[name]), f"{ratios[name]:.2f}"] if name in theirs else [""] * 3
    rule = ["---"] + ["--:"] * (len(head) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows.values(), means])
