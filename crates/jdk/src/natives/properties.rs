//! The system properties that come from the VM and the command line.

use rung_runtime::{Arguments, JResult, Thread, Value, vm};

use super::{Natives, new_string_array};
use crate::options::options;
use crate::release::SPECIFICATION_VERSION;

pub(super) static NATIVES: Natives = &[("jdk/internal/util/SystemProps$Raw", &[("vmProperties", vm_properties)])];

/// Where builds of OpenJDK look for JNI libraries, Debian's included.
const LIBRARY_FOLDERS: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
                               /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

/// Names and values in turn. Java code puts them in a map, so a later one wins.
fn vm_properties(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let home = vm().java_home.to_string_lossy();
    let boot_libraries = format!("{home}/lib");
    let libraries = match std::env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty()) {
        Some(path) => format!("{}:{LIBRARY_FOLDERS}", path.to_string_lossy()),
        None => LIBRARY_FOLDERS.to_owned(),
    };
    let own = [
        ("java.home", &*home),
        ("java.class.path", ""),
        ("java.library.path", &libraries),
        ("sun.boot.library.path", &boot_libraries),
        ("java.vm.name", "Rung"),
        ("java.vm.vendor", "Rung"),
        ("java.vm.version", env!("CARGO_PKG_VERSION")),
        ("java.vm.info", "mixed mode"),
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", SPECIFICATION_VERSION),
        ("sun.management.compiler", "Rung tiered compilers"),
        ("jdk.debug", "release"),
    ];
    let appended = options().boot_class_path_append.as_deref().map(|path| ("jdk.boot.class.path.append", path));
    let given = options().properties.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let texts: Vec<&str> = own.into_iter().chain(appended).chain(given).flat_map(<[&str; 2]>::from).collect();
    new_string_array(t, &texts).map(Value::from)
}
