//! Keeping files private to their user, on each operating system.

pub(crate) use system::*;

#[cfg(unix)]
mod system {
    use rustix::fs::OFlags;
    use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::path::Path;

    const FOLDER_MODE: u32 = 0o700;
    const FILE_MODE: u32 = 0o600;
    /// The permission bits of the group and of others.
    const OTHERS: u32 = 0o077;
    const OTHERS_WRITE: u32 = 0o022;

    pub fn make_private_folder(folder: &Path) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(FOLDER_MODE)
            .create(folder)
    }

    /// What stands in a folder may date from a time when others could write there, so links are not
    /// followed, and a named pipe does not block.
    pub fn private_file() -> OpenOptions {
        let mut options = File::options();
        options
            .mode(FILE_MODE)
            .custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32);
        options
    }

    fn is_ours(about: &Metadata) -> bool {
        about.uid() == rustix::process::geteuid().as_raw()
    }

    /// Whether it is this user's, and others have some right to it.
    pub fn is_ours_and_open(about: &Metadata) -> bool {
        is_ours(about) && about.mode() & OTHERS != 0
    }

    pub fn close_to_others(folder: &Path, about: &Metadata) -> io::Result<()> {
        fs::set_permissions(folder, Permissions::from_mode(about.mode() & FOLDER_MODE))
    }

    /// Whether only this user can have written it.
    pub fn is_trusted(about: &Metadata) -> bool {
        is_ours(about) && about.mode() & OTHERS_WRITE == 0
    }
}

/// A file inherits its folder's rights, and those of a user's profile are private already.
#[cfg(windows)]
mod system {
    use std::fs::{self, File, Metadata, OpenOptions};
    use std::io;
    use std::path::Path;

    pub fn make_private_folder(folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }

    pub fn private_file() -> OpenOptions {
        File::options()
    }

    pub fn is_ours_and_open(_: &Metadata) -> bool {
        false
    }

    pub fn close_to_others(_: &Path, _: &Metadata) -> io::Result<()> {
        Ok(())
    }

    pub fn is_trusted(_: &Metadata) -> bool {
        true
    }
}
