//! Checks of the attributes of classes, members and record components (JVMS 4.7).

use smallvec::SmallVec;

use super::{Checked, check_variable, code, duplicate, flags, text};
use crate::attributes::{Indices, RecordComponent, first_version};
use crate::reader::column;
use crate::{
    AccessFlags, Attributes, BasicType, Budget, ClassFile, Code, ConstantPool, FormatError, Member, Reader, tag,
};

/// What a list of attributes belongs to. An attribute in a place where it means nothing is ignored.
#[derive(Clone, Copy)]
pub(super) enum Owner<'m> {
    Class,
    Field(&'m Member<'m>),
    Method(&'m Member<'m>),
    RecordComponent,
}

/// The name and body of each attribute that the class's version knows or that no version knows.
pub(super) fn named<'a>(
    pool: &ConstantPool<'a>,
    attributes: Attributes<'a>,
) -> impl Iterator<Item = Result<(&'a [u8], Reader<'a>), FormatError>> {
    attributes.iter().filter_map(|(index, body)| match pool.utf8(index) {
        Some(name) => (pool.major >= first_version(name)).then_some(Ok((name, Reader::new(body)))),
        None => Some(Err(FormatError::malformed(format!("Invalid attribute name index {index}")))),
    })
}

pub(super) fn check<'a>(
    class: &ClassFile<'a>,
    owner: Owner<'_>,
    attributes: Attributes<'a>,
    budget: &Budget,
) -> Checked {
    let pool = &class.pool;
    let mut seen: SmallVec<[&[u8]; 8]> = SmallVec::new();
    for attribute in named(pool, attributes) {
        let (name, mut body) = attribute?;
        let body = &mut body;
        // `None` if the body is too short, and `Some(false)` if it points at the wrong kind of constant.
        let is_sound = match (owner, name) {
            (Owner::Class | Owner::Field(_) | Owner::Method(_), b"Synthetic" | b"Deprecated") => {
                require!(body.rest().is_empty(), "Wrong {} attribute length", text(name));
                continue;
            }
            (_, b"Signature") | (Owner::Class, b"SourceFile") => body.u16().map(|index| pool.utf8(index).is_some()),
            (
                _,
                b"RuntimeVisibleAnnotations"
                | b"RuntimeInvisibleAnnotations"
                | b"RuntimeVisibleTypeAnnotations"
                | b"RuntimeInvisibleTypeAnnotations",
            )
            | (
                Owner::Method(_),
                b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations" | b"AnnotationDefault",
            )
            | (Owner::Class, b"SourceDebugExtension") => body.take(body.rest().len()).map(|_| true),
            (Owner::Field(field), b"ConstantValue") if field.flags.is_static() => {
                body.u16().map(|index| pool.tag(index).is_some_and(|tag| Some(tag) == constant_tag(field.descriptor)))
            }
            (Owner::Method(method), b"Code") => {
                Code::parse(body).map(|code| code::check(pool, method, &code, budget)).transpose()?.map(|()| true)
            }
            (Owner::Method(_), b"MethodParameters") => {
                body.u8().and_then(|count| body.take(4 * usize::from(count))).map(|_| true)
            }
            (Owner::Method(_), b"Exceptions") | (Owner::Class, b"NestMembers" | b"PermittedSubclasses") => {
                Indices::parse(body).map(|mut classes| classes.all(|index| is_class(pool, index)))
            }
            (Owner::Class, b"NestHost") => body.u16().map(|index| is_class(pool, index)),
            (Owner::Class, b"EnclosingMethod") => body.u16().zip(body.u16()).map(|(class, method)| {
                is_class(pool, class) && (method == 0 || pool.tag(method) == Some(tag::NAME_AND_TYPE))
            }),
            (Owner::Class, b"InnerClasses") => inner_classes(pool, body)?,
            (Owner::Class, b"BootstrapMethods") => bootstrap_methods(pool, body),
            (Owner::Class, b"Record") => record(class, body, budget)?,
            _ => continue,
        };
        require!(is_sound.is_some() && body.rest().is_empty(), "Wrong {} attribute length", text(name));
        require!(is_sound == Some(true), "Bad constant pool index in {} attribute", text(name));
        require!(name == b"Exceptions" || !seen.contains(&name), "Multiple {} attributes", text(name));
        seen.push(name);
    }
    let has = |name: &[u8]| seen.contains(&name);
    require!(!(has(b"NestHost") && has(b"NestMembers")), "Conflicting NestHost and NestMembers attributes");
    require!(!(has(b"PermittedSubclasses") && class.flags.is_final()), "PermittedSubclasses attribute in final class");
    Ok(())
}

fn is_class(pool: &ConstantPool<'_>, index: u16) -> bool {
    pool.tag(index) == Some(tag::CLASS)
}

/// The tag that the initial value of such a field must have.
fn constant_tag(descriptor: &[u8]) -> Option<u8> {
    match BasicType::of(descriptor) {
        BasicType::Long => Some(tag::LONG),
        BasicType::Float => Some(tag::FLOAT),
        BasicType::Double => Some(tag::DOUBLE),
        BasicType::Reference => (descriptor == b"Ljava/lang/String;").then_some(tag::STRING),
        _ => Some(tag::INTEGER),
    }
}

fn inner_classes(pool: &ConstantPool<'_>, body: &mut Reader<'_>) -> Result<Option<bool>, FormatError> {
    let Some(rows) = body.table::<8>() else { return Ok(None) };
    for row in rows {
        let [inner, outer, name, flags] = [0, 1, 2, 3].map(|index| column(row, index));
        let has_good_outer = outer == 0 || pool.class_name(outer).is_some_and(|name| !name.starts_with(b"["));
        if !is_class(pool, inner) || !has_good_outer || name != 0 && pool.utf8(name).is_none() {
            return Ok(Some(false));
        }
        require!(inner != outer, "Class is both outer and inner class");
        require!(flags::is_legal_class(AccessFlags(flags), pool.major), "Illegal inner class modifiers {flags:#X}");
    }
    if pool.major >= 49 {
        require!(duplicate(rows.iter()).is_none(), "Duplicate entry in InnerClasses attribute");
    } else {
        // Compilers before Java 5 could leave bytes after the table.
        body.take(body.rest().len());
    }
    Ok(Some(true))
}

fn bootstrap_methods(pool: &ConstantPool<'_>, body: &mut Reader<'_>) -> Option<bool> {
    let mut is_sound = true;
    for _ in 0..body.u16()? {
        is_sound &= pool.tag(body.u16()?) == Some(tag::METHOD_HANDLE);
        is_sound &= Indices::parse(body)?.all(|argument| pool.loadable_kind(argument).is_some());
    }
    Some(is_sound)
}

fn record<'a>(class: &ClassFile<'a>, body: &mut Reader<'a>, budget: &Budget) -> Result<Option<bool>, FormatError> {
    let Some(count) = body.u16() else { return Ok(None) };
    for _ in 0..count {
        let component = RecordComponent::parse(body, &class.pool)
            .ok_or_else(|| FormatError::malformed("Invalid component in Record attribute"))?;
        check_variable(component.name, component.descriptor, budget)?;
        check(class, Owner::RecordComponent, component.attributes, budget)?;
    }
    Ok(Some(true))
}
