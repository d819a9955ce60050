//! `java.lang.StackTraceElement`

use rung_runtime::stack::JavaFrame;
use rung_runtime::{Arguments, Handle, JResult, KnownClass, KnownField, Reference, Thread, Value};

use super::class::name_of;
use super::{ClassNatives, fill, interned_or_null, stack_walker};

const ELEMENT: &str = "java/lang/StackTraceElement";
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

static ELEMENT_CLASS: KnownClass = KnownClass::new(ELEMENT);
static MIRROR: KnownField<Reference> = KnownField::new(ELEMENT, "declaringClassObject");
static LOADER_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "classLoaderName");
static MODULE_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "moduleName");
static MODULE_VERSION: KnownField<Reference> = KnownField::new(ELEMENT, "moduleVersion");
static CLASS_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "declaringClass");
static METHOD_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "methodName");
static FILE_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "fileName");
static LINE: KnownField<i32> = KnownField::new(ELEMENT, "lineNumber");
static NAME_OF_LOADER: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");

pub(super) const NATIVES: ClassNatives =
    (ELEMENT, &[("initStackTraceElements", describe_backtrace), ("initStackTraceElement", describe_walked_frame)]);

/// A `StackTraceElement[]`.
pub fn new_stack_trace(t: &mut Thread, frames: &[JavaFrame]) -> JResult<Handle> {
    let class = ELEMENT_CLASS.get(t)?;
    t.new_object_array(class, frames, |t, &frame| {
        let element = t.new_instance(class)?;
        describe(t, element, frame).map(|()| Some(element))
    })
}

fn describe_backtrace(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (elements, throwable) = (arguments.non_null(t, 0)?, arguments.non_null(t, 1)?);
    let frames = throwable.get(t).backtrace();
    if frames.len() != elements.get(t).array_length() {
        return Err(t.throw_with("java/lang/IndexOutOfBoundsException", None, None));
    }
    for (index, frame) in frames.into_iter().enumerate() {
        t.scope(|t| {
            let element = t.handle_of(elements.get(t).element(index)).ok_or_else(|| t.throw_null_pointer())?;
            describe(t, element, frame)
        })?;
    }
    Ok(Value::Void)
}

fn describe_walked_frame(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (element, info) = (arguments.non_null(t, 0)?, arguments.non_null(t, 1)?);
    let frame = stack_walker::frame_of(info.get(t)).ok_or_else(|| t.throw_null_pointer())?;
    describe(t, element, frame).map(Value::from)
}

fn describe(t: &mut Thread, element: Handle, JavaFrame { method, bci }: JavaFrame) -> JResult<()> {
    let class = method.class();
    let line =
        if method.flags().is_native() { NATIVE_LINE } else { method.line_of(bci).map_or(UNKNOWN_LINE, i32::from) };
    let version = class.module.description().and_then(|description| description.version.as_deref());
    LINE.set(element.get(t), line);
    MIRROR.set(element.get(t), Some(class.mirror(t)));
    LOADER_NAME.set(element.get(t), class.loader.object(t).and_then(|loader| NAME_OF_LOADER.get(loader)));
    fill(t, element, &CLASS_NAME, |t| name_of(t, class))?;
    fill(t, element, &METHOD_NAME, |t| t.intern_mutf8(method.name()))?;
    fill(t, element, &FILE_NAME, |t| interned_or_null(t, class.source_file()))?;
    fill(t, element, &MODULE_NAME, |t| interned_text(t, class.module.name.as_deref()))?;
    fill(t, element, &MODULE_VERSION, |t| interned_text(t, version))
}

fn interned_text(t: &mut Thread, text: Option<&str>) -> JResult<Option<Handle>> {
    text.map(|text| if text.is_ascii() { t.intern_mutf8(text.as_bytes()) } else { t.new_string(text) }).transpose()
}
