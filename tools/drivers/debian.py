"""Unpacks Debian's packages into folders under target/tools. It installs nothing and needs no root."""

import fcntl
import getpass
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "target/tools/drivers"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# No other suite has Mesa 26.2, the first whose ANV offers VK_KHR_shader_fma.
SUITE = "sid"


@dataclass(frozen=True)
class Tree:
    """A set of packages that are fetched together, so that their versions agree."""

    name: str
    packages: tuple[str, ...]
    architecture: str = "amd64"
    with_dependencies: bool = True

    @property
    def folder(self) -> Path:
        return TOOLS / self.name

    @property
    def libraries(self) -> Path:
        processor = {"amd64": "x86_64", "arm64": "aarch64"}[self.architecture]
        return self.folder / f"usr/lib/{processor}-linux-gnu"

    def start(self, preloads: Sequence[Path] = (), libraries: Sequence[Path] = ()) -> list[str | Path]:
        """The words that start a program on this tree's C library, which is newer than the machine's."""
        loader = next(self.libraries.glob("ld-linux-*"))
        search = ":".join(map(str, [self.libraries, *libraries]))
        return [loader, "--library-path", search, "--preload", ":".join(map(str, preloads))]

    def unpack(self) -> None:
        """Does nothing if the packages are there. Remove the folder to get newer ones."""
        stamp = self.folder / "packages"
        wanted = " ".join([SUITE, *self.packages])
        TOOLS.mkdir(parents=True, exist_ok=True)
        with (TOOLS / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if stamp.exists() and stamp.read_text() == wanted:
                return
            print(f"drivers: unpacking in {self.folder.relative_to(ROOT)}, from Debian {wanted}", flush=True)
            shutil.rmtree(self.folder, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=TOOLS) as work:
                for package in self.download(Path(work)):
                    subprocess.run(["dpkg-deb", "--extract", package, self.folder], check=True)
            stamp.write_text(wanted)

    def download(self, work: Path) -> list[Path]:
        """Uses an apt of its own, which believes that nothing is installed and trusts only Debian's keys."""
        archives = work / "archives"
        for folder in (work / "lists/partial", archives / "partial", work / "none"):
            folder.mkdir(parents=True)
        (work / "status").touch()
        (work / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {SUITE} main\n")
        settings = {
            "Dir::Etc::SourceList": work / "sources.list",
            "Dir::Etc::SourceParts": work / "none",
            "Dir::Etc::Preferences": work / "status",
            "Dir::Etc::PreferencesParts": work / "none",
            "Dir::State::Lists": work / "lists",
            "Dir::State::status": work / "status",
            "Dir::Cache": work,
            "APT::Architecture": self.architecture,
            "APT::Architectures": self.architecture,
            "APT::Default-Release": "",
            "APT::Sandbox::User": getpass.getuser(),
            "APT::Update::Error-Mode": "any",
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
            "Debug::NoLocking": "true",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        fetch = ["install", "--download-only", "--no-install-recommends"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run(
            [*apt, *(fetch if self.with_dependencies else ["download"]), *self.packages],
            cwd=archives,
            check=True,
        )
        return sorted(archives.glob("*.deb"))


def mirror() -> str:
    """The archive that the machine's own suite comes from. This needs none of apt's lists."""
    system = platform.freedesktop_os_release()
    suites = {system.get("VERSION_CODENAME"), "oldstable", "stable", "testing", "unstable", "sid"}
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    if system["ID"] == "debian":
        for line in subprocess.check_output([*listing, "Component: main"], text=True).splitlines():
            suite, address = line.split()
            if suite in suites:
                return address
    sys.exit("drivers: this needs Debian, with its archive among apt's sources")


VULKAN = ("mesa-vulkan-drivers", "mesa-drm-shim", "vulkan-validationlayers", "ocl-icd-libopencl1")
MESA = Tree("mesa", VULKAN)
HEADERS = Tree("headers", ("libvulkan-dev", "libdrm-dev"), with_dependencies=False)
PEERS = Tree("peers", (*VULKAN, "mesa-opencl-icd", "clang-22", "rocm-device-libs-21"))
# Debian builds V3DV, PanVK and PowerVR for this processor alone.
ARM = Tree("arm64", VULKAN, architecture="arm64")
QEMU = Tree("qemu", ("qemu-user",), with_dependencies=False)
