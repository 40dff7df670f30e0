"""OpenCV, FFmpeg and darktable, each against its own CPU path."""

import re
import sys
from dataclasses import dataclass

import numpy as np
from session import HERE, Session, require

SHARPEN = ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3)
PROGRAM = """
kernel void invert(write_only image2d_t to, uint frame, read_only image2d_t from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1 - read_imagef(from, at));
}
kernel void ramp(write_only image2d_t to, uint frame) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, (float4)(at.x, at.y, frame, 255) / 255);
}
"""


@dataclass(frozen=True)
class Filter:
    on_device: str
    # The CPU's filter. Where there is none that computes the same, the reference is PoCL's result.
    on_cpu: str = ""
    # The mean absolute difference allowed, in steps of a byte.
    tolerance: float = 0.1
    # What makes each input from the test picture, and the output's format.
    inputs: tuple[str, ...] = ("format=yuv420p",)
    output: str = "yuv420p"

    def graph(self, on_device: bool) -> str:
        upload, download = (",hwupload", ",hwdownload") if on_device else ("", "")
        sources = [f"testsrc2=160x120:d=0.12,{way}{upload}[{i}in];" for i, way in enumerate(self.inputs)]
        labels = "".join(f"[{i}in]" for i in range(len(self.inputs)))
        chosen = self.on_device if on_device else self.on_cpu
        return f"{''.join(sources)}{labels}{chosen}{download},format={self.output}"


TWO = ("format=yuv420p", "hflip,format=yuv420p")
# Dim greys, on which the two filters' ways of clipping make no difference.
HDR = (
    "lutyuv=y=16+val/3:u=128:v=128,format=p010,"
    "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc:range=tv"
)
# The filter's sampler has no addressing mode, so what it reads at 0, half outside the picture, is undefined.
MAPS = ("format=rgba", "format=gray16,geq=159-X/2", "format=gray16,geq=1+Y/2")
FILTERS = [
    Filter("erosion_opencl", "erosion", 0),
    Filter("dilation_opencl", "dilation", 0),
    Filter(f"convolution_opencl={SHARPEN}", f"convolution={SHARPEN}", 0.5),
    Filter("transpose_opencl", "transpose", 0),
    Filter("pad_opencl=192:144:16:8:black", "pad=192:144:16:8:black", 0),
    Filter("avgblur_opencl=2", "avgblur=2", 1),
    Filter("boxblur_opencl=2:1", "boxblur=2:1", 1),
    Filter("sobel_opencl"),
    Filter("prewitt_opencl"),
    Filter("roberts_opencl"),
    Filter("unsharp_opencl", "unsharp", 1),
    Filter("nlmeans_opencl=r=5:p=3", "nlmeans=r=5:p=3", 1),
    Filter("overlay_opencl=40:20", "overlay=40:20", 0, TWO),
    Filter("xfade_opencl=wipeleft:duration=0.08", inputs=TWO),
    Filter("colorkey_opencl=red:0.3:0.2", inputs=("format=rgba",), output="rgba"),
    Filter("remap_opencl", inputs=MAPS, output="rgba"),
    Filter(
        "tonemap_opencl=t=bt709:m=bt2020:p=bt2020:r=tv:tonemap=clip:desat=0:peak=1:format=nv12",
        "zscale=t=linear:npl=100,format=gbrpf32le,tonemap=clip:desat=0,zscale=t=bt709:m=bt2020nc:r=tv,format=yuv420p",
        1,
        (HDR,),
        "nv12",
    ),
    Filter("deshake_opencl", tolerance=2),
    Filter("program_opencl=filter.cl:invert"),
    Filter("openclsrc=filter.cl:ramp:s=160x120:format=rgba", inputs=(), output="rgba"),
]


def opencv(session: Session) -> str:
    session.variables |= {"OPENCV_OPENCL_DEVICE": "Tuff:GPU|CPU:0"}
    script = (sys.executable, HERE / "opencv_operations.py")
    runs = [session.counted(*script, name) for name in session.start(*script).split()]
    for output, _ in runs:
        require("build" not in output.lower(), f"a program did not build:\n{output}")
    return (
        f"OpenCV {runs[0][0].split()[-1]}: {len(runs)} operations agree, {sum(n for _, n in runs)} launches"
    )


def ffmpeg(session: Session) -> str:
    (session.folder / "filter.cl").write_text(PROGRAM)

    def command(graph: str, name: str) -> list[str]:
        device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"] if "opencl" in graph else []
        output = ["-frames:v", "3", "-f", "rawvideo", name]
        return ["ffmpeg", "-v", "error", "-y", *device, "-filter_complex", graph, *output]

    launches, wrong = 0, []
    for each in FILTERS:
        launches += session.counted(*command(each.graph(True), "got"))[1]
        session.on_pocl(*command(each.graph(not each.on_cpu), "expected"))
        got, expected = (np.fromfile(session.folder / name, np.uint8) for name in ("got", "expected"))
        require(got.size == expected.size > 0, f"{each.on_device} gave {got.size} bytes, not {expected.size}")
        difference = np.abs(got.astype(int) - expected).mean()
        if difference > each.tolerance:
            wrong.append(f"{each.on_device} is off by {difference:.3f} on average")
    require(not wrong, "\n".join(wrong))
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
    errors = re.findall(r".*(?:couldn't|could not (?!load cached|open file .*bin)|failed).*", output)
    require(not errors, "darktable met errors:\n" + "\n".join(errors))
    session.start(*export("cpu.pfm"), "--disable-opencl")
    files = [(session.folder / name).read_bytes().split(b"\n", 3)[3] for name in ("device.pfm", "cpu.pfm")]
    got, expected = (np.frombuffer(pixels, np.float32) for pixels in files)
    difference = np.abs(got - expected).mean()
    require(difference < 1e-3, f"the export differs from the CPU's by {difference} on average")
    version = session.start("darktable-cli", "--version", check=False).split()[3]
    return f"darktable {version}: the export is within {difference:.1e} of the CPU's, {launches} launches"
