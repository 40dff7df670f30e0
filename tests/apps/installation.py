"""The ways of installing Tuff, each tried in a scratch folder."""

from pathlib import Path

from session import ROOT, Session, require


def check_installed(session: Session, tuff: Path, vendors: Path) -> None:
    require("Tuff" in session.start(tuff, "run", "--", "clinfo", "-l"), f"{tuff} run does not show Tuff")
    require(
        "match the CPU" in session.start(tuff, "run", "--", session.tuff.with_name("edges")), "the example"
    )
    listed = session.start("env", f"OCL_ICD_VENDORS={vendors}", "clinfo", "-l")
    require("Tuff" in listed, f"the loader does not find Tuff in {vendors}:\n{listed}")


def files_under(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if not path.is_dir()]


def install(session: Session) -> str:
    script, prefix = ROOT / "scripts/install", session.folder / "a prefix"
    vendors = prefix / "etc/OpenCL/vendors"
    session.variables |= {"PREFIX": str(prefix), "VENDORS": str(vendors), "FROM": str(session.tuff.parent)}
    for options in ([], ["--user"]):
        session.start(script, *options)
        check_installed(session, prefix / "bin/tuff", vendors)
        session.start(script, *options, "--remove")
        require(not files_under(prefix), f"removal left {files_under(prefix)}")
    return "installation and removal work, for the system and for a user"


def packages(session: Session) -> str:
    session.start(ROOT / "scripts/dist", session.tuff.parent, "dist")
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
