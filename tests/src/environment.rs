//! Sets the process up, once, so that the loaders find Tuff, PoCL and the validation layer.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs, thread};
use tuff_client::Platform;

pub const TUFF: &str = "Tuff";
pub const POCL: &str = "Portable Computing Language";

struct Environment {
    folder: PathBuf,
    platforms: Vec<Platform>,
    /// How much of the validation log a test has already been failed for.
    reported: Mutex<usize>,
}

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(Environment::new);

/// The `libtuff.so` under test.
pub fn library() -> PathBuf {
    match env::var_os("TUFF_TEST_LIBRARY") {
        // A loader would look for a bare name elsewhere, and might find another build.
        Some(path) => fs::canonicalize(path).expect("TUFF_TEST_LIBRARY names a file"),
        None => env::current_exe()
            .expect("the test's own path")
            .with_file_name(format!("{DLL_PREFIX}tuff{DLL_SUFFIX}")),
    }
}

fn set(name: &str, value: impl AsRef<OsStr>) {
    // SAFETY: Rust's own reads of the environment take a lock, and no C library that reads it is
    // loaded until `ENVIRONMENT` is ready.
    unsafe { env::set_var(name, value) }
}

fn enable_validation(folder: &Path) {
    let log = folder.join("validation.log");
    let settings = [
        ("debug_action", "VK_DBG_LAYER_ACTION_LOG_MSG"),
        ("report_flags", "error,warn"),
        (
            "log_filename",
            log.to_str().expect("a UTF-8 temporary folder"),
        ),
        ("validate_sync", "true"),
        ("check_shaders_caching", "false"),
    ];
    let mut text: String = settings
        .map(|(name, value)| format!("khronos_validation.{name} = {value}\n"))
        .concat();
    // Older layers know only this spelling, and newer ones warn about it.
    if !knows_validate_sync() {
        text += "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n";
    }
    let path = folder.join("vk_layer_settings.txt");
    fs::write(&path, text).expect("writing the layer's settings");
    set("VK_LAYER_SETTINGS_PATH", path);
    set("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
}

/// Whether the layer's manifest lists the setting `validate_sync`.
fn knows_validate_sync() -> bool {
    let folders =
        env::var_os("VK_LAYER_PATH").unwrap_or("/usr/share/vulkan/explicit_layer.d".into());
    let files = env::split_paths(&folders)
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    files
        .flat_map(|file| fs::read_to_string(file.path()))
        .any(|text| text.contains("\"validate_sync\""))
}

/// Catches what the layer says as the last objects go, and removes the temporary folder.
extern "C" fn at_exit() {
    let news = ENVIRONMENT.validation_news();
    let _ = fs::remove_dir_all(&ENVIRONMENT.folder);
    if !news.is_empty() {
        eprintln!("the Vulkan validation layer reported:\n{news}");
        // SAFETY: ending the process at once is allowed in an exit handler.
        unsafe { libc::_exit(101) }
    }
}

impl Environment {
    fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("tuff-test")
            .tempdir()
            .expect("a temporary folder")
            .keep();
        let write =
            |name, bytes: &[u8]| fs::write(folder.join(name), bytes).expect("writing an .icd file");
        write("tuff.icd", library().as_os_str().as_encoded_bytes());
        if let Ok(pocl) = fs::read("/etc/OpenCL/vendors/pocl.icd") {
            write("pocl.icd", &pocl);
        }
        set("OCL_ICD_VENDORS", &folder);
        // PoCL is only a reference, and builds sooner without vectorising.
        set("POCL_WORK_GROUP_METHOD", "loops");
        if env::var_os("TUFF_CACHE_DIR").is_none() {
            set("TUFF_CACHE_DIR", folder.join("cache"));
        }
        let mut validate = env::var_os("TUFF_TEST_VALIDATION").is_none_or(|value| value != "0");
        // A disguised driver has several queues. An old layer's record of the timeline semaphores between them
        // can stall, which it reports as its own bug. Newer layers validate those runs.
        if env::var_os("DISGUISE").is_some() && !knows_validate_sync() {
            validate = false;
            set("VK_INSTANCE_LAYERS", "");
        }
        if validate {
            enable_validation(&folder);
        }

        let platforms =
            Platform::installed().unwrap_or_else(|error| panic!("no ICD loader: {error}"));
        // PoCL shows no device to a thread that asks while another is first asking.
        for platform in &platforms {
            platform.devices().expect("listing devices");
        }
        let tuff = platforms
            .iter()
            .find(|platform| platform.name().is_ok_and(|name| name == TUFF));
        if validate && tuff.is_some_and(|tuff| tuff.first_device().is_ok()) {
            assert!(
                folder.join("validation.log").exists(),
                "the Vulkan validation layer did not load"
            );
        }
        // SAFETY: the handler is a plain function that lives as long as the process.
        unsafe { libc::atexit(at_exit) };
        Self {
            folder,
            platforms,
            reported: Mutex::new(0),
        }
    }

    fn validation_news(&self) -> String {
        let mut reported = self.reported.lock().unwrap_or_else(PoisonError::into_inner);
        let log = fs::read(self.folder.join("validation.log")).unwrap_or_default();
        let news = String::from_utf8_lossy(log.get(*reported..).unwrap_or(&log))
            .trim()
            .to_owned();
        *reported = log.len();
        news
    }
}

pub fn platform(name: &str) -> Platform {
    let found = ENVIRONMENT
        .platforms
        .iter()
        .find(|platform| platform.name().is_ok_and(|its| its == name));
    *found.unwrap_or_else(|| {
        panic!(
            "the loader has no platform {name} (Tuff is {})",
            library().display()
        )
    })
}

/// Fails the test if the validation layer has reported anything since the last check. Tests share the
/// log, so the cause may be in one that runs alongside.
pub fn check_validation() {
    let news = ENVIRONMENT.validation_news();
    if thread::panicking() {
        eprintln!("{news}");
    } else {
        assert!(
            news.is_empty(),
            "the Vulkan validation layer reported:\n{news}"
        );
    }
}
