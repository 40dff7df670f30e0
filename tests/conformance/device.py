"""Shows a build of Tuff to the ICD loader, and asks about its first device, which the CTS takes."""

import ctypes
import hashlib
import json
import os
import sys
from pathlib import Path

DEVICE_TYPES = {2: "CL_DEVICE_TYPE_CPU", 4: "CL_DEVICE_TYPE_GPU", 8: "CL_DEVICE_TYPE_ACCELERATOR"}


def select(library: Path, work: Path) -> Path:
    """Gives this library's own folder in `work`. That has a copy, so building meanwhile changes nothing."""
    if not library.exists():
        sys.exit(f"{library} does not exist; run `make build`")
    contents = library.read_bytes()
    folder = work.resolve() / hashlib.sha256(contents).hexdigest()[:12]
    if not (folder / "tuff.icd").exists():
        folder.mkdir(parents=True, exist_ok=True)
        # Another pass may be starting too.
        for name, data in (("libtuff.so", contents), ("tuff.icd", os.fsencode(f"{folder / 'libtuff.so'}\n"))):
            draft = folder / f"draft-{os.getpid()}"
            draft.write_bytes(data)
            draft.replace(folder / name)
    os.environ["OCL_ICD_VENDORS"] = os.fspath(folder)
    return folder


def driver_twice(folder: Path) -> dict[str, str]:
    """The variables under which Vulkan lists each device twice, if `VK_DRIVER_FILES` names one manifest."""
    manifest = Path(os.environ.get("VK_DRIVER_FILES", ""))
    if not manifest.is_file():
        return {}
    contents = json.loads(manifest.read_text())
    if "/" in (library := contents["ICD"]["library_path"]):
        contents["ICD"]["library_path"] = os.fspath(manifest.parent / library)
    copy = folder / "second-driver.json"
    copy.write_text(json.dumps(contents))
    return dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), f"{manifest}:{copy}")


class Device:
    def __init__(self) -> None:
        self.opencl = ctypes.CDLL("libOpenCL.so.1")
        self.platform = ctypes.c_void_p()
        self.handle = ctypes.c_void_p()
        all_types = ctypes.c_uint64(0xFFFFFFFF)
        if self.opencl.clGetPlatformIDs(1, ctypes.byref(self.platform), None) or self.opencl.clGetDeviceIDs(
            self.platform, all_types, 1, ctypes.byref(self.handle), None
        ):
            sys.exit("Tuff has no device; `tuff doctor` says why")

    def text(self, query: int) -> str:
        value = ctypes.create_string_buffer(1 << 16)
        self.opencl.clGetDeviceInfo(self.handle, query, ctypes.c_size_t(len(value)), value, None)
        return value.value.decode()

    def platform_text(self, query: int) -> str:
        value = ctypes.create_string_buffer(1 << 16)
        self.opencl.clGetPlatformInfo(self.platform, query, ctypes.c_size_t(len(value)), value, None)
        return value.value.decode()

    def type_name(self) -> str:
        bits = ctypes.c_uint64()
        self.opencl.clGetDeviceInfo(self.handle, 0x1000, ctypes.c_size_t(8), ctypes.byref(bits), None)
        return DEVICE_TYPES[bits.value]

    def info(self) -> dict[str, str]:
        queries = {
            "deviceName": 0x102B,
            "driverVersion": 0x102D,
            "deviceVersion": 0x102F,
            "extensions": 0x1030,
        }
        return {name: self.text(query) for name, query in queries.items()}
