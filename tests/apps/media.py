"""OpenCV, FFmpeg and darktable, each against its own CPU path."""

import re
import sys

import numpy as np
from session import HERE, Session, require

EDGES = "0 -1 0 -1 5 -1 0 -1 0"
# The OpenCL filter, the CPU's, and the mean absolute difference allowed, in 255ths. Filters of two
# inputs get the picture and its mirror image.
FILTERS = [
    ("erosion_opencl", "erosion", 0),
    ("dilation_opencl", "dilation", 0),
    (f"convolution_opencl={':'.join([EDGES] * 3)}", f"convolution={':'.join([EDGES] * 3)}", 0.2),
    ("transpose_opencl", "transpose", 0),
    ("pad_opencl=192:144:16:8:black", "pad=192:144:16:8:black", 0),
    ("avgblur_opencl=2", "avgblur=2", 1),
    ("boxblur_opencl=2:1", "boxblur=2:1", 1),
    ("sobel_opencl", "sobel", 1),
    ("prewitt_opencl", "prewitt", 1),
    ("roberts_opencl", "roberts", 1),
    ("unsharp_opencl", "unsharp", 1),
    ("nlmeans_opencl=r=5:p=3", "nlmeans=r=5:p=3", 1),
]


def opencv(session: Session) -> str:
    session.variables |= {"OPENCV_OPENCL_DEVICE": "Tuff:ALL:0"}
    script = (sys.executable, HERE / "opencv_operations.py")
    runs = [session.counted(*script, name) for name in session.start(*script).split()]
    for output, _ in runs:
        require("build" not in output.lower(), f"a program did not build:\n{output}")
    return (
        f"OpenCV {runs[0][0].split()[-1]}: {len(runs)} operations agree, {sum(n for _, n in runs)} launches"
    )


def ffmpeg(session: Session) -> str:
    source = ["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", "testsrc2=160x120:d=0.08,format=yuv420p"]
    device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"]
    launches = 0
    for on_device, on_cpu, tolerance in FILTERS:
        graph = f"hwupload,{on_device},hwdownload,format=yuv420p"
        launches += session.counted(*source, *device, "-vf", graph, "-f", "rawvideo", "device.yuv")[1]
        session.start(*source, "-vf", on_cpu, "-f", "rawvideo", "cpu.yuv")
        got, expected = (
            np.fromfile(session.folder / f, np.uint8).astype(int) for f in ("device.yuv", "cpu.yuv")
        )
        require(got.size == expected.size > 0, f"{on_device} gave {got.size} bytes, not {expected.size}")
        difference = np.abs(got - expected).mean()
        require(difference <= tolerance, f"{on_device} differs from the CPU by {difference:.3f} on average")
    version = session.start("ffmpeg", "-version").split()[2]
    return f"FFmpeg {version}: {len(FILTERS)} filters agree, {launches} launches"


def darktable(session: Session) -> str:
    session.start(
        "ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=640x480", "-frames:v", "1", "in.png"
    )
    core = ["--core", "--configdir", "config", "--cachedir", "cache", "--library", ":memory:"]

    def export(name: str) -> list[str]:
        return ["darktable-cli", "in.png", name, "--width", "400", "--hq", "true", *core]

    # darktable turns a CPU device off. Its first look at the device writes the setting that says so.
    session.on_tuff(*export("probe.pfm"), "-d", "opencl")
    settings = session.folder / "config/darktablerc"
    enabled = re.sub(r"(?m)^(cldevice_v4_\S+=(?:\S+ ){7})1 ", r"\g<1>0 ", settings.read_text())
    settings.write_text(enabled)

    output, launches = session.counted(
        *export("device.pfm"), "-d", "opencl", "-d", "perf", "--conf", "opencl=TRUE"
    )
    require("is AVAILABLE" in output, f"darktable turned OpenCL off:\n{output[-3000:]}")
    require(not re.search("couldn't|could not|failed", output), f"darktable met errors:\n{output[-3000:]}")
    session.start(*export("cpu.pfm"), "--disable-opencl")
    files = [(session.folder / name).read_bytes().split(b"\n", 3)[3] for name in ("device.pfm", "cpu.pfm")]
    got, expected = (np.frombuffer(pixels, np.float32) for pixels in files)
    difference = np.abs(got - expected).mean()
    require(difference < 1e-3, f"the export differs from the CPU's by {difference} on average")
    version = session.start("darktable-cli", "--version", check=False).split()[3]
    return f"darktable {version}: the export is within {difference:.1e} of the CPU's, {launches} launches"
