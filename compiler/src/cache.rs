//! The cache on disk, which any number of processes share without locks.
//!
//! An entry is a file named after its key, written under another name and renamed into place. It opens
//! with a checksum of key and contents, so a damaged or misplaced one is a miss. Every failure is.
//!
//! The file `usage` grows by a byte for each block written. Its length so tells when to delete the least
//! recently used entries, and no one need list the folder before then.
//!
//! Entries are code that will run, and they hold the programs' constants. So the folder and its files
//! are private to their user, and nothing that another user could have written is read.

use crate::os;
use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const BLOCK_BYTES: u64 = 4096;
const USAGE_FILE: &str = "usage";
const NAME_LETTERS: usize = 2 * blake3::OUT_LEN;
/// A hit renews an entry that has been unused for this long.
const RENEWAL: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u8; blake3::OUT_LEN]);

impl Key {
    /// `inputs` must hold everything, other than this compiler itself, that the entry depends on.
    pub fn of(inputs: impl Hash) -> Self {
        struct Digest(blake3::Hasher);
        impl Hasher for Digest {
            fn write(&mut self, bytes: &[u8]) {
                self.0.update(bytes);
            }

            fn finish(&self) -> u64 {
                unreachable!("only the whole digest is read")
            }
        }
        let mut digest = Digest(blake3::Hasher::new());
        (env!("TUFF_COMPILER_SUM"), inputs).hash(&mut digest);
        Key(digest.0.finalize().into())
    }

    fn file_name(&self) -> String {
        blake3::Hash::from(self.0).to_string()
    }

    fn checksum(&self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(&self.0, contents)
    }
}

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    most_blocks: u64,
}

impl Cache {
    /// The folder is made when it is first written to.
    pub fn new(folder: PathBuf, most_bytes: u64) -> Self {
        Cache {
            folder,
            most_blocks: most_bytes / BLOCK_BYTES,
        }
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(key.file_name())
    }

    /// Fails unless the folder is one that only this user can write to. One that holds nothing but the
    /// cache is closed to others first.
    fn check_folder(&self) -> io::Result<()> {
        let mut about = fs::metadata(&self.folder)?;
        if os::is_ours_and_open(&about) && self.holds_only_the_cache()? {
            os::close_to_others(&self.folder, &about)?;
            about = fs::metadata(&self.folder)?;
        }
        if !os::is_trusted(&about) {
            log::warn!(
                "there is no compile cache: another user owns {}, or can write to it",
                self.folder.display()
            );
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(())
    }

    fn holds_only_the_cache(&self) -> io::Result<bool> {
        let mut entries = fs::read_dir(&self.folder)?.flatten();
        Ok(entries.all(|entry| entry.file_name() == USAGE_FILE || is_ours(&entry.path())))
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        self.check_folder().ok()?;
        let mut file = os::private_file().read(true).open(self.path(key)).ok()?;
        let about = file
            .metadata()
            .ok()
            .filter(|about| os::is_trusted(about) && blocks(about.len()) <= self.most_blocks)?;
        let mut checksum = [0; blake3::OUT_LEN];
        let mut contents = Vec::new();
        file.read_exact(&mut checksum)
            .and_then(|()| file.read_to_end(&mut contents))
            .ok()?;
        if about
            .modified()
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > RENEWAL))
        {
            // In a read-only cache nothing is deleted either.
            let _ = file.set_modified(SystemTime::now());
        }
        (key.checksum(&contents) == checksum).then_some(contents)
    }

    pub fn put(&self, key: &Key, contents: &[u8]) {
        if let Err(error) = self.write(key, contents) {
            log::debug!("an entry is left out of the compile cache: {error}");
        }
    }

    fn write(&self, key: &Key, contents: &[u8]) -> io::Result<()> {
        let bytes = [key.checksum(contents).as_bytes(), contents].concat();
        self.make_room(blocks(bytes.len() as u64))?;
        // Named after its entry, the draft of a killed process is trimmed like one. It is made private.
        let mut draft = tempfile::Builder::new()
            .prefix(&format!("{}.", key.file_name()))
            .tempfile_in(&self.folder)?;
        draft.write_all(&bytes)?;
        draft.persist(self.path(key))?;
        Ok(())
    }

    /// Counts the blocks before they are written, so that the draft of a killed process is counted too.
    fn make_room(&self, needed: u64) -> io::Result<()> {
        if needed > self.most_blocks / 4 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        os::make_private_folder(&self.folder)?;
        self.check_folder()?;
        let mut usage = os::private_file()
            .append(true)
            .create(true)
            .open(self.folder.join(USAGE_FILE))?;
        if usage.metadata()?.len() + needed > self.most_blocks {
            // Windows does not let a file that is open for appending be cut.
            let whole = os::private_file()
                .write(true)
                .open(self.folder.join(USAGE_FILE))?;
            whole.set_len(self.trim(self.most_blocks / 4 * 3)?)?;
        }
        usage.write_all(&vec![0; needed as usize])
    }

    /// Keeps the newest entries that fit, and gives their blocks. Files that are not ours stay.
    fn trim(&self, room: u64) -> io::Result<u64> {
        let describe = |path: PathBuf| {
            let about = path.metadata().ok()?;
            Some((
                std::cmp::Reverse(about.modified().ok()?),
                blocks(about.len()),
                path,
            ))
        };
        let paths = fs::read_dir(&self.folder)?
            .flatten()
            .map(|entry| entry.path());
        let mut entries: Vec<_> = paths
            .filter(|path| is_ours(path))
            .filter_map(describe)
            .collect();
        entries.sort_unstable();
        let mut seen = 0;
        let mut kept = 0;
        for (_, blocks, path) in entries {
            seen += blocks;
            if seen <= room {
                kept = seen;
            } else {
                // Another process may be trimming too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(kept)
    }
}

fn blocks(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK_BYTES).max(1)
}

fn is_ours(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    stem.len() == NAME_LETTERS && stem.iter().all(u8::is_ascii_hexdigit)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::fs::{File, Permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    fn cache(most_blocks: u64) -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(
            folder.path().join("not/yet/there"),
            most_blocks * BLOCK_BYTES,
        );
        (folder, cache)
    }

    #[test]
    fn any_damage_is_a_miss() {
        let (_folder, cache) = cache(100);
        let key = Key::of(1);
        let other = Key::of(2);
        cache.put(&key, b"contents");
        assert_eq!(cache.get(&key).unwrap(), b"contents");
        let whole = fs::read(cache.path(&key)).unwrap();
        fs::write(cache.path(&other), &whole).unwrap();
        assert_eq!(cache.get(&other), None);
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(cache.path(&key), damaged).unwrap();
                assert_eq!(cache.get(&key), None);
            }
        }
        cache.put(&key, b"mended");
        assert_eq!(cache.get(&key).unwrap(), b"mended");
    }

    #[test]
    fn the_least_recently_used_make_room() {
        let (_folder, cache) = cache(16);
        cache.put(&Key::of(0), &[0]);
        let stranger = cache.folder.join("notes.txt");
        let abandoned = cache.path(&Key::of("killed")).with_extension("1-1");
        for path in [&stranger, &abandoned] {
            File::create(path)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        for index in 1..100 {
            let age = |key: i32, seconds: i32| {
                let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64);
                File::open(cache.path(&Key::of(key)))
                    .unwrap()
                    .set_modified(time)
                    .unwrap();
            };
            age(0, 0);
            assert!(cache.get(&Key::of(0)).is_some());
            cache.put(&Key::of(index), &[0]);
            age(index, index);
            let entries = fs::read_dir(&cache.folder).unwrap().flatten();
            assert!(
                entries
                    .filter(|entry| is_ours(&entry.path()) && entry.path() != abandoned)
                    .count()
                    <= 16
            );
        }
        assert!(cache.get(&Key::of(99)).is_some() && cache.get(&Key::of(1)).is_none());
        assert!(stranger.exists() && !abandoned.exists());
    }

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().mode() & 0o777
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn the_folder_and_its_files_are_private() {
        let (_folder, cache) = cache(100);
        cache.put(&Key::of(1), b"contents");
        assert_eq!(mode(&cache.folder), 0o700);
        for entry in fs::read_dir(&cache.folder).unwrap() {
            assert_eq!(mode(&entry.unwrap().path()), 0o600);
        }

        set_mode(&cache.folder, 0o755);
        assert!(cache.get(&Key::of(1)).is_some());
        assert_eq!(mode(&cache.folder), 0o700);
    }

    #[test]
    fn what_others_could_have_written_is_not_read() {
        let (_folder, cache) = cache(100);
        let key = Key::of(1);
        cache.put(&key, b"contents");
        set_mode(&cache.path(&key), 0o666);
        assert_eq!(cache.get(&key), None);
        set_mode(&cache.path(&key), 0o600);

        // Only root can give a folder away.
        if std::os::unix::fs::chown(&cache.folder, Some(54321), None).is_ok() {
            assert_eq!(cache.get(&key), None);
            std::os::unix::fs::chown(&cache.folder, Some(0), None).unwrap();
        }
        assert!(cache.get(&key).is_some());

        // A folder with other uses keeps its permissions.
        File::create(cache.folder.join("notes.txt")).unwrap();
        set_mode(&cache.folder, 0o777);
        assert_eq!(cache.get(&key), None);
        cache.put(&Key::of(2), b"more");
        assert!(!cache.path(&Key::of(2)).exists());
        assert_eq!(mode(&cache.folder), 0o777);
    }

    #[test]
    fn a_folder_that_cannot_be_written_holds_nothing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for folder in [file.path().join("below"), "/proc/self".into()] {
            let cache = Cache::new(folder, 1 << 20);
            cache.put(&Key::of(1), b"contents");
            assert_eq!(cache.get(&Key::of(1)), None);
        }
    }

    /// The test runs itself again as the writer.
    #[test]
    fn a_killed_writer_leaves_whole_entries_or_none() {
        const ENTRIES: u8 = 8;
        let contents = |index: u8| vec![index; 1 << 20];
        if let Some(folder) = std::env::var_os("CACHE_TO_WRITE") {
            let cache = Cache::new(folder.into(), 64 << 20);
            return (0..ENTRIES)
                .cycle()
                .take(5000)
                .for_each(|index| cache.put(&Key::of(index), &contents(index)));
        }
        let (_folder, cache) = cache((64 << 20) / BLOCK_BYTES);
        let drafts = || {
            fs::read_dir(&cache.folder)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| entry.path().extension().is_some())
                .count()
        };
        // Until a kill has come in the middle of a write.
        while drafts() == 0 {
            let mut command = std::process::Command::new(std::env::current_exe().unwrap());
            command
                .arg("a_killed_writer")
                .env("CACHE_TO_WRITE", &cache.folder)
                .stdout(std::process::Stdio::null());
            let mut writer = command.spawn().unwrap();
            while cache.get(&Key::of(2u8)).is_none() || drafts() == 0 {
                assert!(writer.try_wait().unwrap().is_none(), "the writer has ended");
            }
            writer.kill().and_then(|()| writer.wait()).unwrap();
        }
        for index in 0..ENTRIES {
            let key = Key::of(index);
            let exists = cache.path(&Key::of(index)).exists();
            assert!(cache.get(&key) == exists.then(|| contents(index)));
            cache.put(&key, &contents(index));
            assert!(cache.get(&key) == Some(contents(index)));
        }
    }

    #[test]
    fn readers_see_whole_entries_while_others_write_and_trim() {
        let (_folder, cache) = cache(40);
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let cache = &cache;
                scope.spawn(move || {
                    for index in (0..200).map(|round: usize| (round * (2 * thread + 1) % 50) as u8)
                    {
                        match cache.get(&Key::of(index)) {
                            Some(contents) => assert_eq!(contents, [index; 9000]),
                            None => cache.put(&Key::of(index), &[index; 9000]),
                        }
                    }
                });
            }
        });
    }
}
