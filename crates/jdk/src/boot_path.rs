//! The boot loader's classes that are outside the JDK's image: `--patch-module` and `-Xbootclasspath/a`.
//!
//! These may be wanted before any Java code can run, so jars are read with the JDK's `libzip`.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rung_classfile::mutf8;
use rung_runtime::{BootPath, vm};

use crate::jni;
use crate::options::LaunchOptions;

/// Folders and jars, each with its module; `None` is the unnamed one.
struct Entries(Vec<(Option<String>, PathBuf, LazyJar)>);

type LazyJar = std::sync::OnceLock<Option<Jar>>;

pub(crate) fn install(options: &LaunchOptions) {
    let patches = options.properties.iter().filter(|(name, _)| name.starts_with("jdk.module.patch."));
    let patches = patches.filter_map(|(_, patch)| patch.split_once('=')).map(|(module, list)| (Some(module), list));
    let lists = patches.chain(options.boot_class_path_append.as_deref().map(|list| (None, list)));
    let paths = lists.flat_map(|(module, list)| list.split(':').map(move |path| (module, path)));
    let entries = paths.filter(|(_, path)| !path.is_empty());
    let entries: Vec<_> =
        entries.map(|(module, path)| (module.map(str::to_owned), path.into(), LazyJar::new())).collect();
    if !entries.is_empty() {
        vm().boot_path.get_or_init(|| Box::new(Entries(entries)));
    }
}

impl BootPath for Entries {
    /// As on a class path, an entry that cannot be read has no classes.
    fn find_class(&self, module: Option<&str>, name: &[u8]) -> Option<Vec<u8>> {
        let file = format!("{}.class", mutf8::to_string_lossy(name));
        // A class's name cannot lead out of the folder.
        if name.starts_with(b"/") || name.contains(&b'.') {
            return None;
        }
        self.0.iter().filter(|entry| entry.0.as_deref() == module).find_map(|(_, path, jar)| {
            match jar.get_or_init(|| path.is_file().then(|| Jar::open(path)).flatten()) {
                Some(jar) => jar.read(&CString::new(file.as_str()).ok()?),
                None => std::fs::read(path.join(&file)).ok(),
            }
        })
    }
}

struct Libzip {
    open: unsafe extern "C" fn(path: *const c_char, problem: *mut *const c_char) -> usize,
    find: unsafe extern "C" fn(jar: usize, name: *const c_char, size: *mut i32, name_length: *mut i32) -> usize,
    /// Frees the entry, and copies its name too.
    read: unsafe extern "C" fn(jar: usize, entry: usize, bytes: *mut u8, name: *mut u8) -> u8,
}

static LIBZIP: LazyLock<Libzip> = LazyLock::new(|| {
    /// # Safety
    /// `F` is the type of the function.
    unsafe fn function<F>(library: usize, name: &CStr) -> F {
        // SAFETY: the library is open for good.
        let address = unsafe { libc::dlsym(library as *mut c_void, name.as_ptr()) };
        if address.is_null() {
            vm().fatal(&format!("the JDK's libzip has no {}", name.to_string_lossy()));
        }
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&address) }
    }
    let library = jni::open_jdk_library("libzip.so");
    // SAFETY: these are the functions' types in every JDK from 17 on.
    unsafe {
        Libzip {
            open: function(library, c"ZIP_Open"),
            find: function(library, c"ZIP_FindEntry"),
            read: function(library, c"ZIP_ReadEntry"),
        }
    }
});

/// Stays open for good; the library locks it while it reads.
struct Jar(usize);

impl Jar {
    fn open(path: &Path) -> Option<Self> {
        let path = CString::new(OsStr::as_bytes(path.as_os_str())).ok()?;
        // SAFETY: the path ends in a NUL, and the second argument is a place for a static message.
        Some(unsafe { (LIBZIP.open)(path.as_ptr(), &mut std::ptr::null()) }).filter(|&jar| jar != 0).map(Self)
    }

    fn read(&self, name: &CStr) -> Option<Vec<u8>> {
        let (mut size, mut name_length) = (0, 0);
        // SAFETY: the jar is open, and the results have their places.
        let entry = unsafe { (LIBZIP.find)(self.0, name.as_ptr(), &mut size, &mut name_length) };
        let size = usize::try_from(size).ok().filter(|_| entry != 0)?;
        let (mut bytes, mut name) = (vec![0; size], vec![0; name_length as usize + 1]);
        // SAFETY: both buffers have the sizes that the library gave.
        (unsafe { (LIBZIP.read)(self.0, entry, bytes.as_mut_ptr(), name.as_mut_ptr()) } != 0).then_some(bytes)
    }
}
