//! Lowering of a loop's vector kernel.

use rung_abi::object::ARRAY_DATA_OFFSET;
use rung_masm::Xmm;

use super::Lowering;
use crate::backend::lir::{Address, Kind};
use crate::backend::registers::Register;
use crate::ir::{KernelId, Type, Value};

impl Lowering {
    pub(super) fn kernel(&mut self, node: Value, id: KernelId, inputs: &[Value]) {
        let kernel = self.graph.kernels[id].clone();
        let (places, scalars) = inputs[1..].split_at(2 * kernel.streams.len());
        // These point into their arrays, which is safe since no safepoint comes before the kernel's end.
        let mut starts = Vec::new();
        for (place, size) in places.chunks(2).zip(&kernel.streams) {
            let (base, index) = (Some(self.register(place[0])), Some(self.register(place[1])));
            let start = self.intermediate(Type::Long);
            self.define(
                start,
                Kind::Lea(Address { base, index, shift: size.shift(), displacement: ARRAY_DATA_OFFSET }),
            );
            starts.push(start);
        }
        inputs[..1].iter().chain(&starts).for_each(|&value| _ = self.register(value));
        let vector = |slot| Register::vector(Xmm::new(slot));
        scalars.iter().zip(&kernel.scalars).for_each(|(&scalar, &slot)| _ = self.fixed(scalar, vector(slot)));
        kernel.steps().filter_map(|step| step.result).for_each(|slot| self.draft.clobbers |= vector(slot));
        self.draft.temporaries = 2;
        self.draft.result = kernel.result.map(|_| node);
        self.push(Kind::Kernel(id));
    }
}
