//! Holds the built-in natives and the list in `docs/platform.md` against the installed JDK.
//! It reads libraries with `objdump`, which comes with the linker.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use rung_abi::intrinsics::Intrinsic;
use rung_classfile::jimage::Image;
use rung_classfile::{Checks, ClassFile, Member};
use rung_java_home::Jdk;

use super::{TABLES, find};
use crate::exports::REFUSED;
use crate::jni::symbol_names;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().expect("the tests need a JDK 17"));
static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::open(&JDK.home.join("lib/modules")).unwrap());

fn output_of(program: &str, flags: &[&str], file: &Path) -> String {
    let output = Command::new(program).args(flags).arg(file).output().unwrap();
    assert!(output.status.success(), "{program} {file:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The JNI functions of the libraries of `java.base`, each with whether it calls a `JVM_*` function that is refused.
fn library_functions() -> HashMap<String, bool> {
    let mut functions = HashMap::new();
    for library in ["java", "nio", "net", "zip", "jimage"] {
        let code = output_of("objdump", &["-d", "--no-show-raw-insn"], &JDK.home.join(format!("lib/lib{library}.so")));
        for function in code.split("\n\n") {
            let mut symbols = function.split('<').skip(1).filter_map(|rest| rest.split(['>', '@', '+']).next());
            if let Some(name) = symbols.next().filter(|name| name.starts_with("Java_")) {
                functions.insert(name.to_owned(), symbols.any(|callee| REFUSED.contains(&callee)));
            }
        }
    }
    functions
}

/// Whether the method is served by a stub that never leaves a call to the native method.
fn is_whole_stub(class: &[u8], method: &Member<'_>) -> bool {
    use Intrinsic::*;
    let is_polymorphic = matches!(class, b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle");
    let intrinsic = Intrinsic::of(class, method.name, method.descriptor);
    is_polymorphic
        || matches!(intrinsic, Some(Unsafe(..) | CompilerFence | FullFence | CopyMemory))
        || matches!(intrinsic, Some(CurrentThread | RefersTo | GetModifiers | GetSuperclass))
        || matches!(intrinsic, Some(Routine(routine)) if routine.is_clock())
}

#[test]
fn every_native_of_java_base_is_served_or_listed() {
    let functions = library_functions();
    let units = |text: &[u8]| text.iter().map(|&byte| u16::from(byte)).collect::<Vec<_>>();
    let mut unserved = BTreeSet::new();
    for entry in IMAGE.entries().filter(|entry| entry.module == b"java.base" && entry.extension == b"class") {
        let Ok(class) = ClassFile::parse(entry.bytes.unwrap(), Checks::Trusted) else { continue };
        for method in class.methods.iter().filter(|method| method.flags.is_native()) {
            let symbols = symbol_names(&units(class.name), &units(method.name), &units(method.descriptor)).unwrap();
            let is_served = find(class.name, method.name, method.descriptor).is_some()
                || is_whole_stub(class.name, method)
                || symbols.iter().any(|symbol| functions.get(symbol) == Some(&false));
            if !is_served {
                unserved.insert(String::from_utf8_lossy(&[entry.base, b".", method.name].concat()).into_owned());
            }
        }
    }

    let manual = include_str!("../../../../docs/platform.md");
    let section = manual.split("\n## ").find(|section| section.starts_with("Natives that are not built")).unwrap();
    let first_cells = section.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    let listed = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect();
    assert_eq!(unserved, listed);
}

#[test]
fn every_routine_finds_its_method_and_its_field() {
    for routine in rung_abi::routines::Routine::ALL {
        let [class, name, descriptor] = routine.method();
        let file = ClassFile::parse(IMAGE.find_class(b"java.base", class).unwrap(), Checks::Trusted).unwrap();
        let is_it = |it: &Member<'_>| {
            it.name == name && it.descriptor == descriptor && it.flags.is_static() == routine.field().is_none()
        };
        assert!(file.methods.iter().any(is_it), "{routine:?}");
        let has_field = |field| file.fields.iter().any(|it| [it.name, it.descriptor] == field);
        assert!(routine.field().is_none_or(has_field), "{routine:?}");
    }
}

#[test]
fn every_built_in_is_a_native_method_or_has_a_stub_that_leads_to_it() {
    for &(class, methods) in TABLES.iter().copied().flatten() {
        let module = IMAGE.module_of_package(rung_runtime::class::package_of(class.as_bytes())).expect(class);
        let file = ClassFile::parse(IMAGE.find_class(module, class.as_bytes()).expect(class), Checks::Trusted).unwrap();
        for (key, _) in methods {
            let has_stub =
                |it: &Member<'_>| Intrinsic::of(file.name, it.name, it.descriptor) == Some(Intrinsic::ObjectInit);
            let named = file
                .methods
                .iter()
                .filter(|it| (it.flags.is_native() || has_stub(it)) && super::names(key, it.name, it.descriptor));
            assert_eq!(named.count(), 1, "{class}.{key}");
        }
    }
}
