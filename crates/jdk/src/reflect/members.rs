//! The objects of `java.lang.reflect` that stand for members. Their `slot` is the member's index in its class.

use rung_classfile::attributes::RecordComponent;
use rung_classfile::{Attributes, descriptor};
use rung_runtime::{
    Arguments, Class, Field, Handle, JResult, KnownClass, KnownField, KnownMethod, Method, Obj, Reference, Thread,
    Thrown, Value,
};

use super::{ClassNatives, ILLEGAL_ARGUMENT, bytes_or_null, interned_or_null, this_class};

pub(super) const ANNOTATIONS: &[u8] = b"RuntimeVisibleAnnotations";
pub(super) const TYPE_ANNOTATIONS: &[u8] = b"RuntimeVisibleTypeAnnotations";

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const PARAMETER: &str = "java/lang/reflect/Parameter";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";

/// The fields that all three kinds of member have, each in a class of its own.
struct MemberShape {
    class: KnownClass,
    holder: KnownField<Reference>,
    slot: KnownField<i32>,
    modifiers: KnownField<i32>,
    signature: KnownField<Reference>,
    annotations: KnownField<Reference>,
}

/// The fields that methods and constructors have in common.
struct ExecutableShape {
    member: MemberShape,
    parameter_types: KnownField<Reference>,
    exception_types: KnownField<Reference>,
    parameter_annotations: KnownField<Reference>,
}

static FIELD_SHAPE: MemberShape = MemberShape::new(FIELD);
static FIELD_NAME: KnownField<Reference> = KnownField::new(FIELD, "name");
static FIELD_TYPE: KnownField<Reference> = KnownField::new(FIELD, "type");
static FIELD_IS_TRUSTED_FINAL: KnownField<bool> = KnownField::new(FIELD, "trustedFinal");

static CONSTRUCTOR_SHAPE: ExecutableShape = ExecutableShape::new(CONSTRUCTOR);
static METHOD_SHAPE: ExecutableShape = ExecutableShape::new(METHOD);
static METHOD_NAME: KnownField<Reference> = KnownField::new(METHOD, "name");
static METHOD_RETURN_TYPE: KnownField<Reference> = KnownField::new(METHOD, "returnType");
static METHOD_DEFAULT: KnownField<Reference> = KnownField::new(METHOD, "annotationDefault");

static PARAMETER_CLASS: KnownClass = KnownClass::new(PARAMETER);
static NEW_PARAMETER: KnownMethod =
    KnownMethod::new(PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");

static COMPONENT_CLASS: KnownClass = KnownClass::new(COMPONENT);
static COMPONENT_HOLDER: KnownField<Reference> = KnownField::new(COMPONENT, "clazz");
static COMPONENT_NAME: KnownField<Reference> = KnownField::new(COMPONENT, "name");
static COMPONENT_TYPE: KnownField<Reference> = KnownField::new(COMPONENT, "type");
static COMPONENT_ACCESSOR: KnownField<Reference> = KnownField::new(COMPONENT, "accessor");
static COMPONENT_SIGNATURE: KnownField<Reference> = KnownField::new(COMPONENT, "signature");
static COMPONENT_ANNOTATIONS: KnownField<Reference> = KnownField::new(COMPONENT, "annotations");
static COMPONENT_TYPE_ANNOTATIONS: KnownField<Reference> = KnownField::new(COMPONENT, "typeAnnotations");

pub(super) const CLASS_NATIVES: ClassNatives = (
    "java/lang/Class",
    &[
        ("getDeclaredFields0", declared_fields),
        ("getDeclaredMethods0", |t, a| declared(t, a, &METHOD_SHAPE, |method| !method.name().starts_with(b"<"))),
        ("getDeclaredConstructors0", |t, a| declared(t, a, &CONSTRUCTOR_SHAPE, Method::is_constructor)),
        ("getRecordComponents0", record_components),
    ],
);

pub(super) const EXECUTABLE_NATIVES: ClassNatives = (
    "java/lang/reflect/Executable",
    &[
        ("getParameters0", parameters),
        ("getTypeAnnotationBytes0", |t, a| {
            let method = method_of(a.this().get(t));
            type_annotations(t, method.class(), method.member().attributes)
        }),
    ],
);

pub(super) const FIELD_NATIVES: ClassNatives = (
    FIELD,
    &[("getTypeAnnotationBytes0", |t, a| {
        let field = field_of(a.this().get(t));
        type_annotations(t, field.class(), field.attributes)
    })],
);

impl MemberShape {
    const fn new(class: &'static str) -> Self {
        Self {
            class: KnownClass::new(class),
            holder: KnownField::new(class, "clazz"),
            slot: KnownField::new(class, "slot"),
            modifiers: KnownField::new(class, "modifiers"),
            signature: KnownField::new(class, "signature"),
            annotations: KnownField::new(class, "annotations"),
        }
    }

    fn instantiate(
        &self,
        t: &mut Thread,
        holder: &Class,
        slot: usize,
        modifiers: u16,
        attributes: Attributes<'static>,
    ) -> JResult<Handle> {
        let class = self.class.get(t)?;
        let object = t.new_instance(class)?;
        self.holder.set(object.get(t), Some(holder.mirror(t)));
        self.slot.set(object.get(t), slot as i32);
        self.modifiers.set(object.get(t), modifiers.into());
        fill(t, object, &self.signature, |t| interned_or_null(t, attributes.signature(holder.pool())))?;
        fill(t, object, &self.annotations, |t| bytes_or_null(t, attributes.find(holder.pool(), ANNOTATIONS)))?;
        Ok(object)
    }

    fn locate(&self, object: Obj<'_>) -> (&'static Class, usize) {
        (self.holder.get(object).expect("a member has a class").as_class(), self.slot.get(object) as usize)
    }
}

impl ExecutableShape {
    const fn new(class: &'static str) -> Self {
        Self {
            member: MemberShape::new(class),
            parameter_types: KnownField::new(class, "parameterTypes"),
            exception_types: KnownField::new(class, "exceptionTypes"),
            parameter_annotations: KnownField::new(class, "parameterAnnotations"),
        }
    }

    fn of(executable: Obj<'_>) -> &'static Self {
        if executable.class().name == METHOD.as_bytes() { &METHOD_SHAPE } else { &CONSTRUCTOR_SHAPE }
    }
}

/// Stores what `make` gives in a field of `object`.
pub(crate) fn fill<V: Into<Option<Handle>>>(
    t: &mut Thread,
    object: Handle,
    field: &KnownField<Reference>,
    make: impl FnOnce(&mut Thread) -> JResult<V>,
) -> JResult<()> {
    make(t).map(|value| field.store(t, object, value))
}

/// The method behind a `Method` or a `Constructor`.
pub fn method_of(executable: Obj<'_>) -> &'static Method {
    let (class, slot) = ExecutableShape::of(executable).member.locate(executable);
    &class.methods[slot]
}

/// The field behind a `Field`.
pub fn field_of(field: Obj<'_>) -> &'static Field {
    let (class, slot) = FIELD_SHAPE.locate(field);
    &class.fields[slot]
}

/// The `Class[]` of a `Method` or a `Constructor`.
pub(super) fn parameter_types(executable: Obj<'_>) -> Obj<'_> {
    ExecutableShape::of(executable).parameter_types.get(executable).expect("an executable has parameter types")
}

fn type_mirror(t: &mut Thread, holder: &Class, descriptor: &[u8]) -> JResult<Handle> {
    Ok(holder.loader.load_type(t, descriptor)?.mirror_handle(t))
}

/// A `java.lang.reflect.Field`.
pub fn new_field(t: &mut Thread, field: &'static Field) -> JResult<Handle> {
    let object = FIELD_SHAPE.instantiate(t, field.class(), field.index(), field.flags.bits(), field.attributes)?;
    fill(t, object, &FIELD_NAME, |t| t.intern_mutf8(field.name))?;
    fill(t, object, &FIELD_TYPE, |t| type_mirror(t, field.class(), field.descriptor))?;
    FIELD_IS_TRUSTED_FINAL.set(object.get(t), field.is_trusted_final());
    Ok(object)
}

/// A `java.lang.reflect.Method` or `Constructor` for a method that a class file declares.
pub fn new_executable(t: &mut Thread, method: &'static Method) -> JResult<Handle> {
    let (holder, attributes) = (method.class(), method.member().attributes);
    let attribute = |name: &[u8]| attributes.find(holder.pool(), name);
    let shape = if method.is_constructor() { &CONSTRUCTOR_SHAPE } else { &METHOD_SHAPE };
    let slot = method.index().expect("the method is declared");
    let object = shape.member.instantiate(t, holder, slot, method.flags().bits(), attributes)?;
    fill(t, object, &shape.parameter_types, |t| {
        let types = holder.loader.load_parameter_types(t, method.descriptor())?;
        t.new_class_array(&types)
    })?;
    fill(t, object, &shape.exception_types, |t| {
        let types = attributes.exceptions(holder.pool()).map(|index| holder.resolve_class(t, index));
        let types = types.collect::<JResult<Vec<_>>>()?;
        t.new_class_array(&types)
    })?;
    fill(t, object, &shape.parameter_annotations, |t| {
        bytes_or_null(t, attribute(b"RuntimeVisibleParameterAnnotations"))
    })?;
    if !method.is_constructor() {
        let result = descriptor::return_descriptor(method.descriptor());
        fill(t, object, &METHOD_NAME, |t| t.intern_mutf8(method.name()))?;
        fill(t, object, &METHOD_RETURN_TYPE, |t| type_mirror(t, holder, result))?;
        fill(t, object, &METHOD_DEFAULT, |t| bytes_or_null(t, attribute(b"AnnotationDefault")))?;
    }
    Ok(object)
}

fn declared_fields(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (class, only_public) = (this_class(t, arguments), arguments.boolean(1));
    class.link(t)?;
    let fields: Vec<_> =
        class.declared_fields().iter().filter(|field| !only_public || field.flags.is_public()).collect();
    let element = FIELD_SHAPE.class.get(t)?;
    Ok(t.new_object_array(element, fields, |t, field| new_field(t, field).map(Some))?.into())
}

fn declared(
    t: &mut Thread,
    arguments: Arguments,
    shape: &ExecutableShape,
    is_of_kind: fn(&Method) -> bool,
) -> JResult<Value> {
    let (class, only_public) = (this_class(t, arguments), arguments.boolean(1));
    class.link(t)?;
    let is_wanted = |method: &&Method| is_of_kind(method) && (!only_public || method.flags().is_public());
    let methods: Vec<_> = class.methods.iter().filter(is_wanted).collect();
    let element = shape.member.class.get(t)?;
    Ok(t.new_object_array(element, methods, |t, method| new_executable(t, method).map(Some))?.into())
}

fn record_components(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = this_class(t, arguments);
    let components = class.file.and_then(|file| file.attributes.record_components(&file.pool));
    let Some(components) = components else { return Ok(Value::NULL) };
    let element = COMPONENT_CLASS.get(t)?;
    Ok(t.new_object_array(element, components, |t, component| new_component(t, class, component).map(Some))?.into())
}

fn new_component(t: &mut Thread, record: &'static Class, component: RecordComponent<'static>) -> JResult<Handle> {
    let RecordComponent { name, descriptor, attributes } = component;
    let (class, pool) = (COMPONENT_CLASS.get(t)?, record.pool());
    let object = t.new_instance(class)?;
    let accessor = record.find_method(name, &[b"()", descriptor].concat());
    COMPONENT_HOLDER.set(object.get(t), Some(record.mirror(t)));
    fill(t, object, &COMPONENT_NAME, |t| t.intern_mutf8(name))?;
    fill(t, object, &COMPONENT_TYPE, |t| type_mirror(t, record, descriptor))?;
    fill(t, object, &COMPONENT_ACCESSOR, |t| accessor.map(|accessor| new_executable(t, accessor)).transpose())?;
    fill(t, object, &COMPONENT_SIGNATURE, |t| interned_or_null(t, attributes.signature(pool)))?;
    fill(t, object, &COMPONENT_ANNOTATIONS, |t| bytes_or_null(t, attributes.find(pool, ANNOTATIONS)))?;
    fill(t, object, &COMPONENT_TYPE_ANNOTATIONS, |t| bytes_or_null(t, attributes.find(pool, TYPE_ANNOTATIONS)))?;
    Ok(object)
}

fn parameters(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let method = method_of(arguments.this().get(t));
    let pool = method.class().pool();
    let Some(parameters) = method.member().attributes.method_parameters(pool) else { return Ok(Value::NULL) };
    let element = PARAMETER_CLASS.get(t)?;
    let array = t.new_object_array(element, parameters.into_iter().enumerate(), |t, (index, parameter)| {
        let name = pool.utf8(parameter.name_index);
        if name.is_none() && parameter.name_index != 0 {
            return Err(throw_bad_index(t, pool.len(), parameter.name_index.into()));
        }
        let (name, modifiers) = (interned_or_null(t, name)?, i32::from(parameter.flags.bits()));
        NEW_PARAMETER
            .construct(t, &[name.into(), modifiers.into(), arguments.this().into(), (index as i32).into()])
            .map(Some)
    })?;
    Ok(array.into())
}

/// For an index at which a pool of `length` entries does not have the wanted kind of entry.
pub(super) fn throw_bad_index(t: &mut Thread, length: usize, index: i32) -> Thrown {
    let is_inside = index > 0 && (index as usize) < length;
    let message = if is_inside { "Wrong type at constant pool index" } else { "Constant pool index out of bounds" };
    t.throw(ILLEGAL_ARGUMENT, message)
}

fn type_annotations(t: &mut Thread, holder: &Class, attributes: Attributes<'static>) -> JResult<Value> {
    Ok(bytes_or_null(t, attributes.find(holder.pool(), TYPE_ANNOTATIONS))?.into())
}
