"""The chips, and how a program is made to find one.

Mesa's no-op DRM shims let a real driver enumerate a chip, allocate memory and compile shaders. Nothing
executes.
"""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debian import ARM, HEADERS, MESA, QEMU, Tree

SHIMS = Path(__file__).resolve().parent / "shims"

VALIDATION_SETTINGS = {
    "debug_action": "VK_DBG_LAYER_ACTION_LOG_MSG",
    # With `info` the layer says that it is active.
    "report_flags": "error,warn,info",
    "validate_sync": "true",
    "enable_message_limit": "false",
    "check_shaders_caching": "false",
}


@dataclass(frozen=True)
class Driver:
    name: str
    icd: str
    shim: str
    # The names of its statistics.
    instructions: str
    registers: str
    spills: str
    tree: Tree = MESA


RADV = Driver("RADV", "radeon", "amdgpu", "Instructions", "VGPRs", "Spilled VGPRs")
# Any shim gives tiger_lake.c a render node.
ANV = Driver("ANV", "intel", "asahi", "Instructions", "Max live registers", "Spills")
TURNIP = Driver("Turnip", "freedreno", "freedreno", "Instruction Count", "Registers used", "STP Count")
NVK = Driver("NVK", "nouveau", "nouveau", "Instruction count", "Number of GPRs", "Spills to memory")
HONEYKRISP = Driver("Honeykrisp", "asahi", "asahi", "Instructions", "GPRs", "Spills")
V3DV = Driver("V3DV", "broadcom", "v3d", "Instruction Count", "", "TMU Spills", ARM)
PANVK = Driver("PanVK", "panfrost", "panfrost", "Instructions", "Registers used", "Spills", ARM)
POWERVR = Driver("PowerVR", "powervr_mesa", "powervr", "", "", "", ARM)


@dataclass(frozen=True)
class Chip:
    name: str
    driver: Driver
    variables: dict[str, str] = field(default_factory=dict, compare=False)


RDNA3 = Chip("rdna3", RADV, {"AMDGPU_GPU_ID": "navi31"})
VEGA = Chip("vega", RADV, {"AMDGPU_GPU_ID": "vega10"})
APU = Chip("rembrandt", RADV, {"AMDGPU_GPU_ID": "rembrandt"})
XE = Chip("xe", ANV)
ADRENO_618 = Chip("adreno-618", TURNIP, {"FD_GPU_ID": "618"})
ADRENO_740 = Chip("adreno-740", TURNIP, {"FD_GPU_ID": "740"})
ADA = Chip("ada", NVK, {"NOUVEAU_CHIPSET": "192"})
M1 = Chip("m1", HONEYKRISP)
NATIVE = [RDNA3, VEGA, APU, XE, ADRENO_618, ADRENO_740, ADA, M1]

EMULATED = [
    Chip("pi-5", V3DV, {"V3D_GPU_ID": "71"}),
    Chip("mali-g610", PANVK, {"PAN_GPU_ID": "a867", "PAN_I_WANT_A_BROKEN_VULKAN_DRIVER": "1"}),
    Chip(
        "powervr-bxs",
        POWERVR,
        {"PVR_SHIM_DEVICE_BVNC": "36.53.104.796", "PVR_I_WANT_A_BROKEN_VULKAN_DRIVER": "1"},
    ),
]


@dataclass(frozen=True)
class Stage:
    """A tree of drivers, with the project's own shim and layer built for it in `folder`."""

    tree: Tree
    folder: Path

    def prepare(self) -> None:
        emulated = self.tree is ARM
        for tree in (self.tree, HEADERS, *([QEMU] if emulated else [])):
            tree.unpack()
        self.folder.mkdir()
        include = HEADERS.folder / "usr/include"
        compiler = ["aarch64-linux-gnu-gcc" if emulated else "cc", "-Wall", "-Werror", "-shared", "-fPIC"]
        for source in SHIMS.glob("*.c"):
            output = self.folder / f"{source.stem}.so"
            subprocess.run(
                [*compiler, f"-I{include}", f"-I{include}/libdrm", source, "-o", output], check=True
            )
        shutil.copy(SHIMS / "statistics.json", self.folder)
        settings = (f"khronos_validation.{name} = {value}\n" for name, value in VALIDATION_SETTINGS.items())
        (self.folder / "vk_layer_settings.txt").write_text("".join(settings))

    def start(self, chip: Chip, libraries: Sequence[Path] = ()) -> list[str | Path]:
        """The words to put before a program."""
        shims = [self.tree.libraries / f"lib{chip.driver.shim}_noop_drm_shim.so"]
        if chip.driver is ANV:
            shims.insert(0, self.folder / "tiger_lake.so")
        emulator = [QEMU.folder / "usr/bin/qemu-aarch64"] if self.tree is ARM else []
        return [*emulator, *self.tree.start(shims, libraries)]

    def variables(self, chip: Chip, validate: bool) -> dict[str, str]:
        vulkan = self.tree.folder / "usr/share/vulkan"
        # The validation layer stands nearer to Tuff, so it sees Tuff's calls unchanged.
        layers = ["VK_LAYER_KHRONOS_validation"] * validate + ["VK_LAYER_TUFF_statistics"]
        return chip.variables | {
            "VK_DRIVER_FILES": str(vulkan / f"icd.d/{chip.driver.icd}_icd.json"),
            "VK_LAYER_PATH": f"{self.folder}:{vulkan}/explicit_layer.d",
            "VK_LAYER_SETTINGS_PATH": str(self.folder / "vk_layer_settings.txt"),
            "VK_INSTANCE_LAYERS": ":".join(layers),
            "VK_LOADER_LAYERS_DISABLE": "~implicit~",
            "MESA_SHADER_CACHE_DISABLE": "true",
        }
