"""The ways of installing Tuff, each tried in a scratch folder."""

import os
import re
import shutil
import sys
from pathlib import Path

from session import HERE, ROOT, Session, Word, require


def check_installed(session: Session, tuff: Path, vendors: Path) -> None:
    require("Tuff" in session.start(tuff, "run", "--", "clinfo", "-l"), f"{tuff} run does not show Tuff")
    require(
        "match the CPU" in session.start(tuff, "run", "--", session.tuff.with_name("edges")), "the example"
    )
    listed = session.start("env", f"OCL_ICD_VENDORS={vendors}", "clinfo", "-l")
    require("Tuff" in listed, f"the loader does not find Tuff in {vendors}:\n{listed}")


def files_under(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if not path.is_dir()]


def staged(session: Session) -> Path:
    session.start(ROOT / "tools/scripts/stage", session.tuff.parent, "stage")
    return session.folder / "stage"


def embedding(session: Session) -> str:
    """The examples for C, C++ and Rust, with no OpenCL driver for a loader to find."""
    prefix, examples = staged(session), ROOT / "examples/embed"
    session.variables |= {"OCL_ICD_VENDORS": "/nonexistent", "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    versions = dict(map(str.split, Path(ROOT, "icd/packaging/symbols.txt").read_text().splitlines()))
    versioned = {f"{name}@@{version}" for name, version in versions.items()}
    for library, table, promised in (("libtuff.so", "-D", versioned), ("libtuff.a", "-g", set(versions))):
        listing = session.start("nm", table, "--defined-only", "-j", prefix / "lib" / library)
        shown = {name for name in listing.split() if not name.startswith(("OPENCL_", "TUFF_", "tuff.o:"))}
        require(shown == promised, f"{library} and symbols.txt differ in {sorted(shown ^ promised)}")

    session.start(
        prefix / "bin/tuff", "cc", "--profile", "android-baseline", examples / "saxpy.cl", "-o", "saxpy.bin"
    )
    flags = session.start("pkg-config", "--cflags", "--libs", "tuff").split()
    session.start(
        "cc", "-Wall", "-Werror", examples / "saxpy.c", *flags, f"-Wl,-rpath,{prefix}/lib", "-o", "saxpy"
    )
    output = session.start("./saxpy", "saxpy.bin", "own cache")
    require(output == "0 of 1000 results are wrong\n", output)
    require(files_under(session.folder / "own cache"), "the application's cache folder is empty")

    session.start("cmake", "-S", examples, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    session.start("cmake", "--build", "build")
    require("On Tuff" in session.start("build/squares"), "the C++ example did not run on Tuff")
    require(not re.search("tuff|OpenCL", session.start("ldd", "build/squares")), "it needs a shared library")
    return session.start(session.tuff.with_name("network")).strip()


def stand_in(session: Session) -> str:
    """Programs that were linked with the ICD loader get Tuff in its place."""
    library = staged(session) / "lib/tuff/libOpenCL.so.1"
    loader = re.search(r"libOpenCL.so.1 => (\S+)", session.start("ldd", shutil.which("clinfo") or "clinfo"))
    require(loader, "clinfo is not linked with the loader")

    def functions(path: Word) -> set[str]:
        return set(re.findall(r"(?m)^cl\S+", session.start("nm", "-D", "--defined-only", "-j", path)))

    missing = functions(loader[1] if loader else "") - functions(library)
    require(not missing, f"the loader also has {sorted(missing)}")
    session.variables |= {"OCL_ICD_VENDORS": "/nonexistent", "LD_LIBRARY_PATH": str(library.parent)}
    output = session.start("clinfo")
    require(re.search(r"Platform Name +Tuff", output) and "version information" not in output, output)
    # PyOpenCL's wheel brings a loader under a name of its own.
    preloaded = f"LD_PRELOAD={library} {os.environ.get('LD_PRELOAD', '')}"
    output = session.start("env", preloaded, sys.executable, HERE / "pyopencl_kernels.py")
    require("version information" not in output, output)
    return "clinfo and PyOpenCL run with no ICD loader"


def install(session: Session) -> str:
    script, prefix = ROOT / "tools/scripts/install", session.folder / "a prefix"
    vendors = prefix / "etc/OpenCL/vendors"
    session.variables |= {"PREFIX": str(prefix), "VENDORS": str(vendors), "FROM": str(staged(session))}
    for options in ([], ["--user"]):
        session.start(script, *options)
        check_installed(session, prefix / "bin/tuff", vendors)
        session.start(script, *options, "--remove")
        require(not files_under(prefix), f"removal left {files_under(prefix)}")
    return "installation and removal work, for the system and for a user"


def packages(session: Session) -> str:
    session.start(ROOT / "tools/scripts/dist", session.tuff.parent, "dist")
    prefix = session.folder / "from-tarball"
    session.start("tar", "-xf", *session.folder.glob("dist/*.tar.gz"))
    session.start("env", f"PREFIX={prefix}", *session.folder.glob("tuff-*/install"), "--user")
    check_installed(session, prefix / "bin/tuff", prefix / "etc/OpenCL/vendors")

    root = session.folder / "from-deb"
    session.start("dpkg-deb", "-x", *session.folder.glob("dist/*.deb"), root)
    registration = root / "etc/OpenCL/vendors/tuff.icd"
    registration.write_text(f"{root}{registration.read_text()}")
    check_installed(session, root / "usr/bin/tuff", registration.parent)
    return "the tarball and the .deb hold a working Tuff"


def cargo_install(session: Session) -> str:
    session.variables |= {"CARGO_TARGET_DIR": str(session.folder / "build")}
    session.start("cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", "cargo", "tuff-cli")
    session.start("rm", "-r", "build")
    output = session.start("cargo/bin/tuff", "run", "--", session.tuff.with_name("edges"))
    require("Running on Tuff" in output, output)
    return "`cargo install --git` gives a tuff that runs the example"
