//! `java.lang.Module` and the boot loader's packages.

use std::collections::BTreeSet;

use rung_classfile::mutf8;
use rung_runtime::module::{Audience, Description, Module};
use rung_runtime::{Arguments, Class, JResult, Obj, Thread, Value, known, vm};

use super::Natives;

pub(super) static NATIVES: Natives = &[
    (
        "java/lang/Module",
        &[
            ("defineModule0", define),
            ("addReads0", add_reads),
            ("addExports0", |t, args| module_argument(t, args, 2).and_then(|to| export(t, args, Audience::Module(to)))),
            ("addExportsToAll0", |t, args| export(t, args, Audience::Everyone)),
            ("addExportsToAllUnnamed0", |t, args| export(t, args, Audience::AllUnnamed)),
        ],
    ),
    (
        "jdk/internal/loader/BootLoader",
        &[
            ("setBootLoaderUnnamedModule0", set_unnamed_module),
            ("getSystemPackageNames", package_names),
            ("getSystemPackageLocation", package_location),
        ],
    ),
];

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

fn internal_name(package: Obj<'_>) -> Vec<u8> {
    let mut name = package.string_mutf8();
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

fn dotted(package: &[u8]) -> String {
    mutf8::to_string_lossy(package).replace('/', ".")
}

fn module_argument(t: &mut Thread, args: Arguments, slot: usize) -> JResult<&'static Module> {
    let object = args.non_null(t, slot)?;
    Module::of(t, object.get(t)).ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, "the module was never defined"))
}

fn define(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let module = args.non_null(t, 0)?;
    let text = |slot| args.object(slot).map(|string| string.get(t).string_lossy());
    let description = Description { is_open: args.boolean(1), version: text(2), location: text(3) };
    let names = args.object(4).map(|names| names.get(t));
    let names = names.into_iter().flat_map(|names| (0..names.array_length()).filter_map(move |at| names.element(at)));
    let packages: Vec<Vec<u8>> = names.map(internal_name).collect();
    Module::define(t, module.get(t), description, &packages).map(Value::from).map_err(|package| {
        let message = format!("Package {} is already in another module defined to the class loader", dotted(&package));
        t.throw("java/lang/IllegalStateException", message)
    })
}

fn add_reads(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let other = args.object(1).map(|_| module_argument(t, args, 1)).transpose()?;
    module_argument(t, args, 0)?.add_reads(other);
    Ok(Value::Void)
}

fn export(t: &mut Thread, args: Arguments, audience: Audience) -> JResult<Value> {
    let (module, package) = (module_argument(t, args, 0)?, internal_name(args.non_null(t, 1)?.get(t)));
    if module.add_exports(&package, audience) {
        Ok(Value::Void)
    } else {
        Err(t.throw(ILLEGAL_ARGUMENT, format!("Package {} not found in {module}", dotted(&package))))
    }
}

fn set_unnamed_module(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let module = args.non_null(t, 0)?;
    vm().boot_loader.unnamed_module().bind(t, module.get(t));
    Ok(Value::Void)
}

/// A package counts once one of its classes is loaded.
/// Where the boot loader found a class; `None` for one that was made at run time, such as a proxy.
fn location_of(class: &Class) -> Option<&'static str> {
    match class.module.description() {
        Some(description) => description.location.as_deref(),
        None => crate::options::options().boot_class_path_append.as_deref(),
    }
}

fn package_names(t: &mut Thread, _: Arguments) -> JResult<Value> {
    let located = vm().boot_loader.classes().into_iter().filter(|class| location_of(class).is_some());
    let packages: BTreeSet<&[u8]> = located.map(Class::package).collect();
    let string = known::STRING.get(t)?;
    t.new_object_array(string, packages, |t, name| t.new_string_from_mutf8(name).map(Some)).map(Value::from)
}

fn package_location(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let package = args.non_null(t, 0)?.get(t).string_mutf8();
    let class = vm().boot_loader.classes().into_iter().find(|class| class.package() == package);
    class.and_then(location_of).map(|location| t.new_string(location)).transpose().map(Value::from)
}
