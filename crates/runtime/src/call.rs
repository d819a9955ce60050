//! Calls between Rust and Java methods.

use rung_abi::frame;
use rung_abi::stubs::CallJava;
use smallvec::SmallVec;

use crate::stack::Anchor;
use crate::{Arguments, BasicType, JResult, Method, Thread, Value, vm};

impl Thread {
    /// Runs exactly `method`, whose class must be initialized. The receiver, if any, comes first and is not null.
    pub fn call(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        debug_assert!(self.pending_exception().is_none(), "{method} is called with an exception pending");
        let mut slots = SmallVec::<[u64; 8]>::new();
        for argument in arguments {
            let count = argument.kind().expect("an argument is not void").slots();
            slots.extend(std::iter::repeat_n(argument.bits(self), count));
        }
        assert_eq!(slots.len(), usize::from(method.argument_slots), "argument slots of {method}");
        // The stub loads all six argument registers.
        slots.reserve(frame::ARGUMENT_REGISTERS.len());

        let anchor = Anchor { frame: self.abi.last_frame.get(), is_throwing: self.is_throwing.replace(false) };
        self.anchors.borrow_mut().push(anchor);
        let stub = std::ptr::with_exposed_provenance::<()>(vm().stubs.shared.call_java as usize);
        // SAFETY: the stub has this signature; the slots match the method's, and no safepoint has passed since
        // their references were read.
        let bits = unsafe {
            let call_java = std::mem::transmute::<*const (), CallJava>(stub);
            call_java(&self.abi, &**method, slots.as_ptr(), slots.len())
        };
        self.anchors.borrow_mut().pop();
        self.abi.last_frame.set(anchor.frame);
        self.is_throwing.set(anchor.is_throwing);

        self.check_pending()?;
        // SAFETY: the method has just returned a value of this type.
        Ok(unsafe { Value::from_bits(self, method.return_type(), bits) })
    }

    /// Calls the method that the receiver selects for `method`; a static method or a constructor is called as it is.
    pub fn call_virtual(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        if method.is_static {
            return self.call(method, arguments);
        }
        let receiver = arguments[0].object().ok_or_else(|| self.throw_null_pointer())?;
        let target =
            receiver.class(self).select_checked(method.class(), method).map_err(|failure| failure.throw(self))?;
        self.call(target, arguments)
    }

    /// Runs the native method of a frame, and returns its result as the bits of a slot.
    ///
    /// # Safety
    /// `frame_pointer` is the newest frame, which the native entry built.
    pub(crate) unsafe fn run_native(&mut self, frame_pointer: usize) -> JResult<u64> {
        // SAFETY: the caller's promise; the native entry stores the method in the frame.
        let (method, arguments) = unsafe {
            let method = Method::from_address(crate::stack::read_word(frame_pointer, frame::METHOD) as u32);
            (method, Arguments::new(method, frame_pointer))
        };
        self.check_stack()?;
        let code = match method.native_code() {
            Some(code) => code,
            None => method.bind_native(vm().natives.bind(self, method)?),
        };
        let result = if method.flags().is_synchronized() {
            let lock = if method.is_static { method.class().mirror_handle(self) } else { arguments.this() };
            self.synchronized(lock, |t| code.call(t, arguments))
        } else {
            code.call(self, arguments)
        }?;
        self.heed_requests()?;
        debug_assert!(
            method.return_type() == BasicType::Void || result.kind() == method.return_type().kind(),
            "{method}"
        );
        Ok(result.bits(self))
    }
}
