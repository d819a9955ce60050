//! Linking and initialization (JVMS 5.4 and 5.5).

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::{Condvar, Mutex};
use rung_abi::class::Shape;
use rung_classfile::Constant;

use super::Class;
use crate::{Handle, JResult, KnownField, KnownMethod, Obj, Reference, Thread, Thrown, Value, known, vm};

const UNINITIALIZED: usize = 0;
const INITIALIZED: usize = 1;
const FAILED: usize = 2;

static IN_INITIALIZER: KnownMethod =
    KnownMethod::new("java/lang/ExceptionInInitializerError", "<init>", "(Ljava/lang/Throwable;)V");

static GET_STACK_TRACE: KnownMethod =
    KnownMethod::new("java/lang/Throwable", "getStackTrace", "()[Ljava/lang/StackTraceElement;");
static SET_STACK_TRACE: KnownMethod =
    KnownMethod::new("java/lang/Throwable", "setStackTrace", "([Ljava/lang/StackTraceElement;)V");
static THREAD_NAME: KnownField<Reference> = KnownField::new("java/lang/Thread", "name");

/// Threads seldom wait for each other's initializers, so all classes share one place to do it.
static GATE: Mutex<()> = Mutex::new(());
static FINISHED: Condvar = Condvar::new();

#[derive(Default)]
pub(super) struct Initialization {
    is_linked: AtomicBool,
    /// One of the constants above, or the address of the thread that is initializing the class.
    state: AtomicUsize,
    failure: OnceLock<Box<Failure>>,
}

/// What ended an initialization.
struct Failure {
    exception: rung_abi::RootSlot,
    thread_name: String,
}

impl Class {
    pub fn is_initialized(&self) -> bool {
        self.init.state.load(Ordering::Acquire) == INITIALIZED
    }

    /// Verifies the class and its supertypes. Threads that race here each do the work, which can be repeated.
    pub fn link(&'static self, t: &mut Thread) -> JResult<()> {
        if self.init.is_linked.load(Ordering::Acquire) {
            return Ok(());
        }
        t.check_stack()?;
        for supertype in self.superclass.iter().chain(self.interfaces) {
            supertype.link(t)?;
        }
        self.verify(t)?;
        self.constrain_overriding(t)?;
        self.init.is_linked.store(true, Ordering::Release);
        Ok(())
    }

    /// On return the class is initialized, or this very thread is initializing it.
    #[inline]
    pub fn initialize(&'static self, t: &mut Thread) -> JResult<()> {
        if self.is_initialized() { Ok(()) } else { t.scope(|t| self.initialize_slowly(t)) }
    }

    fn initialize_slowly(&'static self, t: &mut Thread) -> JResult<()> {
        let (state, me) = (&self.init.state, t.id());
        t.check_stack()?;
        self.link(t)?;
        while let Err(current) = state.compare_exchange(UNINITIALIZED, me, Ordering::AcqRel, Ordering::Acquire) {
            match current {
                INITIALIZED => return Ok(()),
                FAILED => return Err(self.throw_failed_earlier(t)),
                _ if current == me => return Ok(()),
                _ => {
                    t.blocking(|| FINISHED.wait_while(&mut GATE.lock(), |()| state.load(Ordering::Acquire) == current))
                }
            }
        }
        let result = self.run_initializers(t).map_err(|thrown| self.fail(t, thrown));
        if result.is_ok()
            && self.is_concrete()
            && self.shape != Shape::Mirror
            && !self.has_finalizer
            && !self.is_array()
        {
            self.allocation_bytes.store(self.instance_bytes as usize, Ordering::Release);
        }
        state.store(if result.is_ok() { INITIALIZED } else { FAILED }, Ordering::Release);
        let _gate = GATE.lock();
        FINISHED.notify_all();
        result
    }

    fn run_initializers(&'static self, t: &mut Thread) -> JResult<()> {
        // From here on there may be instances, even before the superclass's initializer returns.
        if self.is_concrete() {
            vm().hierarchy.add_concrete_class(t, self);
        }
        self.set_constant_fields(t)?;
        if !self.is_interface() && !self.is_array() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(t))?;
            self.initialize_interfaces_with_defaults(t)?;
        }
        let Some(initializer) = self.declared_method(b"<clinit>", b"()V").filter(|method| method.is_static) else {
            return Ok(());
        };
        tracing::debug!(class = %self, "initializing");
        t.call(initializer, &[]).map(drop)
    }

    /// Keeps the exception for later attempts, and throws it as an `Error`.
    fn fail(&self, t: &mut Thread, thrown: Thrown) -> Thrown {
        let exception = t.catch(thrown);
        let thread_name =
            t.object().and_then(|thread| THREAD_NAME.get(thread)).map(Obj::string_lossy).unwrap_or_default();
        self.init
            .failure
            .get_or_init(|| Box::new(Failure { exception: self.domain.keep(exception.get(t)), thread_name }));
        wrap_unless_error(t, exception)
    }

    fn throw_failed_earlier(&self, t: &mut Thread) -> Thrown {
        match self.init.failure.get().map(|failure| failure.retell(t)).transpose() {
            Ok(cause) => t.throw_with(
                "java/lang/NoClassDefFoundError",
                Some(&format!("Could not initialize class {self}")),
                cause,
            ),
            Err(thrown) => thrown,
        }
    }

    fn initialize_interfaces_with_defaults(&self, t: &mut Thread) -> JResult<()> {
        for interface in self.interfaces {
            t.check_stack()?;
            interface.initialize_interfaces_with_defaults(t)?;
            if interface.methods.iter().any(|method| !method.is_static && !method.flags().is_abstract()) {
                interface.initialize(t)?;
            }
        }
        Ok(())
    }

    fn set_constant_fields(&self, t: &mut Thread) -> JResult<()> {
        for field in self.fields.iter().filter(|field| field.flags.is_static()) {
            let value: Value = match field.attributes.constant_value(self.pool()) {
                Some(Constant::Integer(value)) => value.into(),
                Some(Constant::Long(value)) => value.into(),
                Some(Constant::Float(value)) => value.into(),
                Some(Constant::Double(value)) => value.into(),
                Some(Constant::String(text)) => t.intern_mutf8(text)?.into(),
                _ => continue,
            };
            self.mirror(t).set_field(t, field, value);
        }
        Ok(())
    }
}

impl Failure {
    /// An `ExceptionInInitializerError` with the words and the frames of the first exception.
    fn retell(&self, t: &mut Thread) -> JResult<Handle> {
        let first = t.handle_of(t.read_root(self.exception)).expect("the class keeps it");
        let detail = known::THROWABLE_MESSAGE.get(first.get(t)).map(|text| format!(": {}", text.string_lossy()));
        let message =
            format!("Exception {}{} [in thread \"{}\"]", first.class(t), detail.unwrap_or_default(), self.thread_name);
        let (class, message) = (IN_INITIALIZER.get(t)?.class(), t.new_string(&message)?);
        let error = t.new_throwable(class, Some(message), None)?;
        let trace = GET_STACK_TRACE.call(t, &[first.into()])?;
        if trace.object().is_some() {
            SET_STACK_TRACE.call(t, &[error.into(), trace])?;
        }
        Ok(error)
    }
}

fn wrap_unless_error(t: &mut Thread, exception: Handle) -> Thrown {
    if known::ERROR.is_supertype_of(exception.class(t)) {
        return t.throw_object(exception);
    }
    IN_INITIALIZER.construct(t, &[exception.into()]).map_or_else(|thrown| thrown, |error| t.throw_object(error))
}
