//! Remedies for a main class that is missing or damaged. The JDK's launcher names only the cause, and then exits.

use rung_runtime::{JResult, KnownMethod, Thread, vm};

use crate::options::options;
use crate::threads::dump::describe;

static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static FOR_NAME: KnownMethod =
    KnownMethod::new("java/lang/Class", "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");

/// Loads the class ahead of the launcher. Ends the process if it fails in a way that has a remedy; the launcher meets
/// any other failure again, and reports it.
pub(crate) fn preload(t: &mut Thread, name: &str) -> JResult<()> {
    let name = name.replace('/', ".");
    let (string, loader) = (t.new_string(&name)?, SYSTEM_LOADER.call(t, &[])?);
    let Err(thrown) = FOR_NAME.call(t, &[string.into(), false.into(), loader]) else { return Ok(()) };
    let exception = t.catch(thrown);
    let remedy = match &*exception.get(t).class().to_string() {
        "java.lang.ClassNotFoundException" if name.ends_with(".class") => {
            "Give the name of the class, without .class, and its folder with -cp.".to_owned()
        }
        "java.lang.ClassNotFoundException" | "java.lang.NoClassDefFoundError" => {
            let path = options().properties.iter().rfind(|(name, _)| name == "java.class.path");
            let path = path.map_or("", |(_, path)| path);
            format!("The class path is {path:?}. Check it (-cp), and give the class's name with its package.")
        }
        "java.lang.ClassFormatError" => "The class file is damaged; compile or copy it again.".to_owned(),
        _ => return Ok(()),
    };
    let description = describe(t, exception);
    let cause = description.lines().next().unwrap_or_default();
    // Scripts look for these words of `java`.
    eprintln!("Error: Could not find or load main class {name}\nCaused by: {cause}\n{remedy}");
    vm().fail_to_launch()
}
