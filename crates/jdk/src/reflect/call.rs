//! `Method.invoke` and `Constructor.newInstance`, until the class library generates an accessor for a hot member.

use rung_runtime::{Arguments, BasicType, Handle, JResult, KnownMethod, Thread, Thrown, Value};

use super::members::parameter_types;
use super::{ClassNatives, ILLEGAL_ARGUMENT, method_of, throw_illegal_argument};

const MISMATCH: &str = "argument type mismatch";

static TARGET_EXCEPTION: KnownMethod =
    KnownMethod::new("java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V");

pub(super) const METHOD_NATIVES: ClassNatives =
    ("jdk/internal/reflect/NativeMethodAccessorImpl", &[("invoke0", invoke)]);
pub(super) const CONSTRUCTOR_NATIVES: ClassNatives =
    ("jdk/internal/reflect/NativeConstructorAccessorImpl", &[("newInstance0", new_instance)]);

fn invoke(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let executable = arguments.non_null(t, 0)?;
    let method = method_of(executable.get(t));
    method.class().initialize(t)?;
    let receiver = if method.is_static { None } else { Some(arguments.non_null(t, 1)?) };
    if receiver.is_some_and(|receiver| !receiver.get(t).is_instance_of(method.class())) {
        return Err(t.throw(ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
    }
    let values = converted(t, executable, receiver, arguments.object(2))?;
    let result = t.call_virtual(method, &values).map_err(|thrown| wrap(t, thrown))?;
    Ok(t.boxed(method.return_type(), result)?.into())
}

fn new_instance(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let executable = arguments.non_null(t, 0)?;
    let constructor = method_of(executable.get(t));
    let object = t.new_instance(constructor.class())?;
    let values = converted(t, executable, Some(object), arguments.object(1))?;
    t.call(constructor, &values).map_err(|thrown| wrap(t, thrown))?;
    Ok(object.into())
}

fn wrap(t: &mut Thread, thrown: Thrown) -> Thrown {
    let cause = t.catch(thrown);
    TARGET_EXCEPTION.construct(t, &[cause.into()]).map_or_else(|thrown| thrown, |wrapper| t.throw_object(wrapper))
}

/// The receiver, and then each element of `given` as its parameter's type.
fn converted(
    t: &mut Thread,
    executable: Handle,
    receiver: Option<Handle>,
    given: Option<Handle>,
) -> JResult<Vec<Value>> {
    let count = parameter_types(executable.get(t)).array_length();
    if given.map_or(0, |given| given.get(t).array_length()) != count {
        return Err(t.throw(ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut values: Vec<Value> = receiver.into_iter().map(Value::from).collect();
    for index in 0..count {
        let wanted = parameter_types(executable.get(t)).element(index).expect("a parameter has a type").as_class();
        let argument = t.handle_of(given.and_then(|given| given.get(t).element(index)));
        values.push(match argument {
            _ if wanted.is_primitive => unboxed_as(t, argument, wanted.basic_type())?,
            Some(object) if !object.get(t).is_instance_of(wanted) => return Err(t.throw(ILLEGAL_ARGUMENT, MISMATCH)),
            _ => argument.into(),
        });
    }
    Ok(values)
}

pub(super) fn unboxed_as(t: &mut Thread, object: Option<Handle>, wanted: BasicType) -> JResult<Value> {
    let object = object.ok_or_else(|| throw_illegal_argument(t))?;
    let (actual, value) = t.unboxed(object.get(t)).ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, MISMATCH))?;
    widened(t, value, actual, wanted)
}

/// An identity or widening primitive conversion (JLS 5.1.2); throws for any other.
pub(super) fn widened(t: &mut Thread, value: Value, from: BasicType, to: BasicType) -> JResult<Value> {
    widen(value, from, to).ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, MISMATCH))
}

fn widen(value: Value, from: BasicType, to: BasicType) -> Option<Value> {
    use BasicType::*;
    Some(match (value, from, to) {
        _ if from == to => value,
        (_, Boolean, _) => return None,
        (_, Byte, Short) | (_, Byte | Short | Char, Int) => value,
        (Value::Int(value), _, Long) => Value::Long(value.into()),
        (Value::Int(value), _, Float) => Value::Float(value as f32),
        (Value::Int(value), _, Double) => Value::Double(value.into()),
        (Value::Long(value), _, Float) => Value::Float(value as f32),
        (Value::Long(value), _, Double) => Value::Double(value as f64),
        (Value::Float(value), _, Double) => Value::Double(value.into()),
        _ => return None,
    })
}
