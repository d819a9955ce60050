//! How classes relate in their source: inner classes, enclosing methods, nests and sealed hierarchies.

use rung_classfile::attributes::InnerClass;
use rung_runtime::{Arguments, Class, JResult, KnownClass, Thread, Value, known};

use super::{ClassNatives, interned_or_null, mirror_or_null, this_class};

static VIRTUAL_MACHINE_ERROR: KnownClass = KnownClass::new("java/lang/VirtualMachineError");

pub(super) const NATIVES: ClassNatives = (
    "java/lang/Class",
    &[
        ("getDeclaringClass0", declaring_class),
        ("getDeclaredClasses0", declared_classes),
        ("getSimpleBinaryName0", simple_name),
        ("getEnclosingMethod0", enclosing_method),
        ("getNestHost0", |t, a| Ok(this_class(t, a).nest_host(t)?.mirror_handle(t).into())),
        ("getNestMembers0", nest_members),
        ("getPermittedSubclasses0", permitted_subclasses),
    ],
);

fn inner_class_rows(class: &Class) -> impl Iterator<Item = InnerClass> + use<> {
    class.file.into_iter().flat_map(|file| file.attributes.inner_classes(&file.pool))
}

/// Whether the entry `index` in the pool of `holder` has the name of `class`.
fn names(holder: &Class, index: u16, class: &Class) -> bool {
    let name = if holder == class { class.file.map_or(class.name, |file| file.name) } else { class.name };
    holder.pool().class_name(index) == Some(name)
}

fn own_row(class: &Class) -> Option<InnerClass> {
    inner_class_rows(class).find(|row| names(class, row.inner_index, class))
}

/// A class is a member of another only if the other one says so too.
fn check_membership(t: &mut Thread, outer: &'static Class, inner: &'static Class) -> JResult<()> {
    let is_listed = |row: &InnerClass| names(outer, row.outer_index, outer) && names(outer, row.inner_index, inner);
    match inner_class_rows(outer).find(is_listed) {
        Some(row) if outer.resolve_class(t, row.inner_index)? == inner => Ok(()),
        _ => Err(t.throw(
            "java/lang/IncompatibleClassChangeError",
            format!("{outer} and {inner} disagree on InnerClasses attribute"),
        )),
    }
}

fn declaring_class(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = this_class(t, arguments);
    let Some(row) = own_row(class).filter(|row| row.outer_index != 0) else { return Ok(Value::NULL) };
    let outer = class.resolve_class(t, row.outer_index)?;
    check_membership(t, outer, class)?;
    Ok(mirror_or_null(t, Some(outer)))
}

fn declared_classes(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = this_class(t, arguments);
    let members = inner_class_rows(class).filter(|row| !class.is_hidden && names(class, row.outer_index, class));
    let members = members.map(|row| class.resolve_class(t, row.inner_index)).collect::<JResult<Vec<_>>>()?;
    Ok(t.new_class_array(&members)?.into())
}

fn simple_name(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = this_class(t, arguments);
    let name = own_row(class).and_then(|row| class.pool().utf8(row.name_index));
    Ok(interned_or_null(t, name)?.into())
}

/// An array of the class, the method's name and its descriptor.
fn enclosing_method(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = this_class(t, arguments);
    let enclosing = class.file.and_then(|file| file.attributes.enclosing_method(&file.pool));
    let Some(enclosing) = enclosing else { return Ok(Value::NULL) };
    let (name, descriptor) = enclosing.method.unzip();
    let outer = class.resolve_class(t, enclosing.class_index)?.mirror_handle(t);
    let parts = [Some(outer), interned_or_null(t, name)?, interned_or_null(t, descriptor)?];
    let object = known::OBJECT.get(t)?;
    Ok(t.new_object_array(object, parts, |_, part| Ok(part))?.into())
}

/// The classes of those pool entries that resolve; only the VM's own errors get through.
fn resolvable(
    t: &mut Thread,
    holder: &'static Class,
    indices: impl Iterator<Item = u16>,
) -> JResult<Vec<&'static Class>> {
    let mut classes = Vec::new();
    for index in indices {
        match holder.resolve_class(t, index) {
            Ok(class) => classes.extend((!class.is_array()).then_some(class)),
            Err(thrown) => match t.catch_only(thrown, &VIRTUAL_MACHINE_ERROR) {
                Ok(error) => return Err(t.throw_object(error)),
                Err(thrown) => _ = t.catch(thrown),
            },
        }
    }
    Ok(classes)
}

fn nest_members(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let host = this_class(t, arguments).nest_host(t)?;
    let listed = host.file.into_iter().flat_map(|file| file.attributes.nest_members(&file.pool));
    let mut members = vec![host];
    for member in resolvable(t, host, listed)? {
        if member.nest_host(t)? == host {
            members.push(member);
        }
    }
    Ok(t.new_class_array(&members)?.into())
}

fn permitted_subclasses(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = this_class(t, arguments);
    let permitted = class.file.and_then(|file| file.attributes.permitted_subclasses(&file.pool));
    let Some(permitted) = permitted else { return Ok(Value::NULL) };
    let subclasses = resolvable(t, class, permitted)?;
    Ok(t.new_class_array(&subclasses)?.into())
}
