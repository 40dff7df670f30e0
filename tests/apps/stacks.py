"""Programs in other languages than OpenCL C, whose own runtimes call OpenCL."""

import json
import os
from pathlib import Path

from compute import last_line
from session import HERE, ROOT, Session, require

TOOLS = ROOT / "target/tools"
# DPC++ would otherwise take only the OpenCL drivers that it knows.
ANY_OPENCL = {"SYCL_DEVICE_ALLOWLIST": "BackendName:opencl"}


def compile_sycl(session: Session, source: Path) -> str:
    dpcpp = TOOLS / "dpcpp"
    require(dpcpp.exists(), "DPC++ comes from conda-forge, and so needs micromamba")
    path = f"PATH={dpcpp}/bin:{os.environ['PATH']}"
    session.start("env", path, "icpx", "-fsycl", "-O2", source, f"-Wl,-rpath,{dpcpp}/lib", "-o", source.stem)
    return f"./{source.stem}"


def list_driver_twice(session: Session) -> None:
    """The Vulkan loader shows a driver's devices once for each manifest."""
    manifest = Path(os.environ["VK_DRIVER_FILES"])
    contents = json.loads(manifest.read_text())
    if "/" in (library := contents["ICD"]["library_path"]):
        contents["ICD"]["library_path"] = str(manifest.parent / library)
    copy = session.folder / "second.json"
    copy.write_text(json.dumps(contents))
    session.variables |= dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), f"{manifest}:{copy}")


def sycl(session: Session) -> str:
    session.variables |= ANY_OPENCL
    example = session.on_tuff(compile_sycl(session, ROOT / "examples/sycl/poisson.cpp"))
    require("Running on Tuff" in example, example)
    session.on_tuff(compile_sycl(session, HERE / "sycl_image_scope.cpp"))
    features = compile_sycl(session, HERE / "sycl_features.cpp")
    verdicts = [last_line(session.on_tuff(features))]
    if "VK_DRIVER_FILES" in os.environ:
        list_driver_twice(session)
        verdicts.append(last_line(session.on_tuff(features)))
    return "; ".join(verdicts)


def dpnp(session: Session) -> str:
    session.variables |= ANY_OPENCL
    verdict = last_line(session.on_tuff(TOOLS / "dpnp/bin/python", HERE / "dpnp_operations.py"))
    require("on Tuff" in verdict, verdict)
    return verdict
