//! One tier 2 compile, as a tree of the method bodies in it.

use super::{MethodId, Name, Place, Why};

/// A call is hot if it runs this often for each run of the code that it is in.
pub const HOT_FREQUENCY: f32 = 0.1;

pub struct Code {
    pub address: Option<u64>,
    pub osr_bci: Option<u16>,
    /// That of the loop, for OSR code.
    pub line: Option<u16>,
    /// The call whose callees alone run this code, if it is a copy of its method.
    pub copy_for: Option<Place>,
    /// Its position among all compiles.
    pub serial: u64,
    pub bytes: u32,
    pub lower_tier_calls: u64,
    pub dropped: Option<Why>,
    /// The methods whose frames have been deoptimized out of it.
    pub left_through: Vec<MethodId>,
    /// Depth first, so the compiled method's own comes first, and each is followed by those inlined in it.
    pub bodies: Vec<Body>,
    /// The memory that it takes in the model.
    pub(super) weight: usize,
}

pub struct Body {
    pub method: MethodId,
    pub depth: usize,
    /// The body that it is inlined in, and the position of the call among that body's calls.
    pub inside: Option<(usize, usize)>,
    /// Runs for each run of the whole code.
    pub frequency: f32,
    pub calls: Vec<Call>,
    pub decisions: Vec<Decision>,
}

pub struct Call {
    pub bci: u16,
    pub line: Option<u16>,
    pub declared: MethodId,
    pub binding: Name,
    /// Whether a receiver that was not foreseen traps.
    pub others_trap: bool,
    /// Whether a virtual or interface call is left in the code.
    pub dispatches: bool,
    pub frequency: f32,
    pub receivers: Vec<Receiver>,
    pub other_receivers: u64,
    pub targets: Vec<Target>,
}

pub struct Receiver {
    pub class: Name,
    pub count: u64,
    /// The class whose method this receiver runs.
    pub holder: Name,
}

pub struct Target {
    pub method: MethodId,
    /// Only where the receiver is tested.
    pub share: Option<f32>,
    pub bytecode_bytes: u32,
    pub why: Why,
    /// Its place among the code's bodies, if it is inlined.
    pub body: Option<usize>,
    /// Whether a direct call of it is left in the code.
    pub is_called: bool,
}

pub struct Decision {
    pub bci: u16,
    pub line: Option<u16>,
    pub pass: Name,
    pub is_applied: bool,
    pub why: Why,
    pub obstacle: Option<Place>,
    /// For an allocation: its class, and how it escapes if it does.
    pub class: Option<Name>,
    pub escape: Option<Name>,
}

impl Code {
    pub fn method(&self) -> MethodId {
        self.bodies[0].method
    }

    /// Whether every call of the method may enter it.
    pub fn is_entry(&self) -> bool {
        self.osr_bci.is_none() && self.copy_for.is_none()
    }

    /// The body that the call at `bci` has for the callee.
    pub fn inlined_at(&self, body: usize, bci: u16, is_callee: impl Fn(MethodId) -> bool) -> Option<usize> {
        let calls = self.bodies[body].calls.iter().filter(|call| call.bci == bci);
        calls.flat_map(|call| &call.targets).filter(|target| is_callee(target.method)).find_map(|target| target.body)
    }
}

impl Call {
    pub fn tests_receiver(&self) -> bool {
        self.targets.iter().any(|target| target.share.is_some())
    }

    pub fn frequency_of(&self, target: &Target) -> f32 {
        self.frequency * target.share.unwrap_or(1.0)
    }

    /// The part of the calls that no test of the receiver catches.
    pub fn untested_share(&self) -> f32 {
        (1.0 - self.targets.iter().filter_map(|target| target.share).sum::<f32>()).max(0.0)
    }

    /// The part of the calls that is not inlined.
    pub fn real_share(&self) -> f32 {
        let inlined = self.targets.iter().filter(|target| target.body.is_some());
        (1.0 - inlined.map(|target| target.share.unwrap_or(1.0)).sum::<f32>()).max(0.0)
    }

    pub fn profiled_calls(&self) -> f64 {
        self.receivers.iter().map(|receiver| receiver.count as f64).sum::<f64>() + self.other_receivers as f64
    }
}

impl Decision {
    /// Whether it says that the code makes an object.
    pub fn allocates(&self) -> bool {
        matches!(&*self.why.reason, "allocation_kept" | "allocation_moved" | "failure_unwinds")
    }

    pub fn is_on_vectors(&self) -> bool {
        &*self.pass == "vectorize"
    }
}

/// A method's body in some code: its own, or that of a method that it is inlined in.
#[derive(Clone, Copy)]
pub struct Instance<'m> {
    pub code: &'m Code,
    pub index: usize,
}

impl<'m> Instance<'m> {
    pub fn root(code: &'m Code) -> Self {
        Self { code, index: 0 }
    }

    pub fn body(self) -> &'m Body {
        &self.code.bodies[self.index]
    }

    pub fn is_inlined(self) -> bool {
        self.index != 0
    }

    pub fn place(self, bci: u16, line: Option<u16>) -> Place {
        Place { method: self.body().method, bci, line }
    }

    /// Itself, and all that is inlined in it.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        let deeper = self.code.bodies[self.index + 1..].iter().take_while(|body| body.depth > self.body().depth);
        (self.index..=self.index + deeper.count()).map(move |index| Self { index, ..self })
    }

    /// The bodies that it is inlined in, innermost first, each with the call that leads here.
    pub fn callers(self) -> impl Iterator<Item = (Self, &'m Call)> {
        let caller = |inner: Self| {
            let (index, call) = inner.body().inside?;
            Some((Self { index, ..inner }, &inner.code.bodies[index].calls[call]))
        };
        std::iter::successors(caller(self), move |&(outer, _)| caller(outer))
    }
}
