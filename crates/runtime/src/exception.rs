//! Throwing from Rust, and recording stack traces.

use std::sync::OnceLock;

use rung_abi::code::Trace;

use crate::known::{self, THROWABLE_CAUSE, THROWABLE_MESSAGE, THROWABLE_STACK_TRACE};
use crate::stack::JavaFrame;
use crate::{BasicType, Class, Handle, KnownClass, KnownField, KnownMethod, Method, Obj, Reference, Root, Thread, vm};

/// An exception is pending on the thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Thrown(pub(crate) ());

pub type JResult<T> = Result<T, Thrown>;

/// As HotSpot's `MaxJavaStackTraceDepth`.
const MAX_TRACE_DEPTH: usize = 1024;
const USUAL_TRACE_DEPTH: usize = 96;
/// In a backtrace entry: the frames above it were hidden, so it is not where the exception arose.
const BELOW_HIDDEN_FRAME: i64 = 1 << 16;

static BACKTRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "backtrace");
static DEPTH: KnownField<i32> = KnownField::new("java/lang/Throwable", "depth");
static INIT_CAUSE: KnownMethod =
    KnownMethod::new("java/lang/Throwable", "initCause", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;");
static STACK_OVERFLOW: KnownClass = KnownClass::new("java/lang/StackOverflowError");
static OUT_OF_MEMORY: KnownClass = KnownClass::new("java/lang/OutOfMemoryError");

/// Thrown when there is no room for a new error.
static SPARE_OUT_OF_MEMORY: OnceLock<Root> = OnceLock::new();

impl Thread {
    /// Readies the errors that are thrown when no Java code can run. Until then they end the process.
    pub fn prepare_errors(&mut self) -> JResult<()> {
        STACK_OVERFLOW.initialized(self)?;
        let class = OUT_OF_MEMORY.initialized(self)?;
        let (error, message) = (self.allocate_instance(class)?, self.new_string("Java heap space")?);
        THROWABLE_MESSAGE.store(self, error, message);
        SPARE_OUT_OF_MEMORY.get_or_init(|| Root::strong(error.get(self)));
        Ok(())
    }

    pub fn pending_exception(&self) -> Option<Obj<'_>> {
        // SAFETY: the slot is a root.
        unsafe { self.object_at(self.abi.pending_exception.get()) }
    }

    /// `Err` if an exception is pending.
    pub fn check_pending(&self) -> JResult<()> {
        if self.abi.pending_exception.get() == 0 { Ok(()) } else { Err(Thrown(())) }
    }

    /// Clears the pending exception, and returns it.
    pub fn take_exception(&self) -> Option<Handle> {
        let exception = self.handle_of(self.pending_exception());
        self.abi.pending_exception.set(0);
        exception
    }

    /// Takes the exception that `Thrown` stands for.
    pub fn catch(&self, _: Thrown) -> Handle {
        self.take_exception().expect("`Thrown` means that an exception is pending")
    }

    /// Takes the pending exception if it is an instance of `class`.
    pub fn catch_only(&self, thrown: Thrown, class: &KnownClass) -> JResult<Handle> {
        let is_match = self.pending_exception().is_some_and(|exception| class.is_supertype_of(exception.class()));
        if is_match { Ok(self.catch(thrown)) } else { Err(thrown) }
    }

    pub fn throw_object(&self, exception: Handle) -> Thrown {
        self.abi.pending_exception.set(exception.get(self).address());
        Thrown(())
    }

    /// Throws a new exception of a boot class, given by its internal name.
    pub fn throw(&mut self, class: &str, message: impl AsRef<str>) -> Thrown {
        self.throw_with(class, Some(message.as_ref()), None)
    }

    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_with("java/lang/NullPointerException", None, None)
    }

    pub fn throw_with(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        if known::CLASS.if_loaded().is_none() {
            vm().fatal(&format!("cannot load the core of the class library: {class}: {}", message.unwrap_or_default()));
        }
        self.abi.pending_exception.set(0);
        self.scope(|t| {
            let made = vm().boot_loader.load(t, class.as_bytes()).and_then(|class| {
                let message = message.map(|text| t.new_string(text)).transpose()?;
                t.new_throwable(class, message, cause)
            });
            made.map_or_else(|thrown| thrown, |exception| t.throw_object(exception))
        })
    }

    /// Makes an exception with its `(String)` constructor, or with `()` if there is no message.
    pub fn new_throwable(
        &mut self,
        class: &'static Class,
        message: Option<Handle>,
        cause: Option<Handle>,
    ) -> JResult<Handle> {
        let descriptor: &[u8] = if message.is_some() { b"(Ljava/lang/String;)V" } else { b"()V" };
        let Some(constructor) = class.declared_method(b"<init>", descriptor) else {
            return Err(self.throw("java/lang/NoSuchMethodError", format!("{class}.<init>")));
        };
        let exception = self.construct(constructor, message.map(Into::into).as_slice())?;
        if let Some(cause) = cause {
            INIT_CAUSE.call(self, &[exception.into(), cause.into()])?;
        }
        Ok(exception)
    }

    /// Runs no Java code, since there is no stack for it.
    pub(crate) fn throw_stack_overflow(&mut self) -> Thrown {
        let Some(class) = STACK_OVERFLOW.if_loaded() else {
            vm().fatal("the stack is too small to start the class library; raise -Xss")
        };
        self.scope(|t| {
            let made = t.allocate_instance(class).and_then(|error| t.fill_in_stack_trace(error).map(|()| error));
            made.map_or_else(
                |thrown| thrown,
                |error| {
                    THROWABLE_CAUSE.store(t, error, error);
                    t.throw_object(error)
                },
            )
        })
    }

    /// Throws a new error if a little memory is left, and a spare one without a trace if none is.
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        let (Some(class), Some(spare)) = (OUT_OF_MEMORY.if_loaded(), SPARE_OUT_OF_MEMORY.get()) else {
            vm().fatal("the heap is too small to start the class library; raise -Xmx")
        };
        self.scope(|t| {
            let error = t.try_new_error(class, message).or_else(|| spare.handle(t));
            t.throw_object(error.expect("the spare error is a strong root"))
        })
    }

    fn try_new_error(&self, class: &Class, message: &str) -> Option<Handle> {
        let error = self.try_allocate(class, None)?;
        THROWABLE_MESSAGE.store(self, error, self.try_new_ascii_string(message)?);
        THROWABLE_CAUSE.store(self, error, error);
        let entries = backtrace_entries(self.frames(), class);
        let mortal = mortal_classes(&entries);
        let array = |element, length| self.try_allocate(Class::primitive_array(element), Some(length));
        let numbers = array(BasicType::Long, entries.len())?;
        numbers.get(self).set_elements(0, &entries);
        self.set_backtrace(error, numbers, &mortal, Some(array(BasicType::Reference, 1 + mortal.len())?));
        Some(error)
    }

    /// With frames that could be unloaded, the backtrace is `holder`: the entries, then the mirrors that keep them.
    fn set_backtrace(&self, throwable: Handle, entries: Handle, mortal: &[&Class], holder: Option<Handle>) {
        if let Some(holder) = holder {
            let parts = [entries.get(self)].into_iter().chain(mortal.iter().map(|class| class.mirror(self)));
            parts.enumerate().for_each(|(index, part)| holder.get(self).set_element(index, Some(part)));
        }
        BACKTRACE.store(self, throwable, holder.unwrap_or(entries));
        DEPTH.set(throwable.get(self), entries.get(self).array_length() as i32);
    }

    /// `Throwable.fillInStackTrace`
    pub fn fill_in_stack_trace(&mut self, throwable: Handle) -> JResult<()> {
        THROWABLE_STACK_TRACE.store(self, throwable, None);
        self.record_trace(throwable, Trace::HERE)
    }

    pub(crate) fn record_trace(&mut self, throwable: Handle, trace: Trace) -> JResult<()> {
        let entries = match trace {
            Trace::NONE => return Ok(()),
            Trace::HERE => backtrace_entries(self.frames(), throwable.class(self)),
            _ => backtrace_entries(self.frames_of_trace(trace), throwable.class(self)),
        };
        let numbers = self.new_primitive_array(BasicType::Long, &entries)?;
        let mortal = mortal_classes(&entries);
        let holder = match mortal.len() {
            0 => None,
            classes => Some(self.new_array(Class::primitive_array(BasicType::Reference), 1 + classes as i32)?),
        };
        self.set_backtrace(throwable, numbers, &mortal, holder);
        Ok(())
    }
}

impl<'t> Obj<'t> {
    fn backtrace_entries(self) -> &'t [i64] {
        let entries = |backtrace: Obj<'t>| match backtrace.class().element_type {
            Some(BasicType::Reference) => backtrace.element(0),
            _ => Some(backtrace),
        };
        BACKTRACE.get(self).and_then(entries).map_or(&[], Obj::elements)
    }

    /// The frames that a `Throwable` recorded, newest first.
    pub fn backtrace(self) -> Vec<JavaFrame> {
        self.backtrace_entries().iter().copied().map(decode_entry).collect()
    }

    /// The instruction at which a `Throwable` was made, unless that is in a hidden frame.
    pub fn throwing_frame(self) -> Option<JavaFrame> {
        self.backtrace_entries().first().copied().filter(|entry| entry & BELOW_HIDDEN_FRAME == 0).map(decode_entry)
    }
}

/// The frames, but for hidden ones and those that are making an exception of class `thrown`.
fn backtrace_entries(frames: impl Iterator<Item = JavaFrame>, thrown: &Class) -> Vec<i64> {
    let is_in =
        |frame: &JavaFrame, name: &[u8]| frame.method.name() == name && thrown.is_subtype_of(frame.method.class());
    let frames = frames.skip_while(|frame| is_in(frame, b"fillInStackTrace"));
    let mut frames = frames.skip_while(|frame| is_in(frame, b"<init>")).peekable();
    let starts_hidden = frames.peek().is_some_and(|frame| frame.method.is_hidden());
    let shown = frames.filter(|frame| !frame.method.is_hidden()).take(MAX_TRACE_DEPTH);
    let mut entries = Vec::with_capacity(USUAL_TRACE_DEPTH);
    shown.for_each(|frame| entries.push(i64::from(frame.method.address()) << 32 | i64::from(frame.bci)));
    if let (true, Some(first)) = (starts_hidden, entries.first_mut()) {
        *first |= BELOW_HIDDEN_FRAME;
    }
    entries
}

/// One class for each run of frames that could be unloaded.
fn mortal_classes(entries: &[i64]) -> Vec<&'static Class> {
    let classes = entries.iter().map(|&entry| decode_entry(entry).method.class());
    let mut mortal: Vec<_> = classes.filter(|class| class.domain.is_mortal()).collect();
    mortal.dedup_by(|one, other| std::ptr::eq(one.domain, other.domain));
    mortal
}

fn decode_entry(entry: i64) -> JavaFrame {
    // SAFETY: only `backtrace_entries` writes these, and reflection hides the field from Java code.
    JavaFrame { method: unsafe { Method::from_address((entry >> 32) as u32) }, bci: entry as u16 }
}
