//! Putting a compile together from its `compile`, `inline` and `optimize` lines.

use super::code::{Body, Receiver};
use super::{Call, Code, Decision, MethodId, Model, OVERHEAD, Target, lines, split_name};

/// The compile to which `inline` and `optimize` lines belong. It is the last of its method's codes.
pub struct OpenCompile {
    method: MethodId,
    /// The bodies that the last `inline` line is in or has begun, outermost first.
    path: Vec<usize>,
}

impl Model {
    pub(super) fn add_compile(&mut self, line: lines::Compile) {
        self.open = None;
        let Some(id) = self.admit(&line.method, &line.descriptor) else { return };
        self.locate(id, line.file.as_deref(), line.line.filter(|_| line.osr_bci.is_none()));
        if line.tier != 2 {
            self.method_mut(id).has_reached_tier1 = true;
            return;
        }
        let code = Code {
            address: line.address,
            osr_bci: line.osr_bci,
            line: line.line,
            copy_for: line.copy_for.map(|call| self.place(&call)),
            serial: self.timeline.total.tier2 + 1,
            bytes: line.code_bytes,
            lower_tier_calls: line.lower_tier_calls,
            dropped: None,
            left_through: Vec::new(),
            bodies: vec![body(id, 0, None, 1.0)],
            weight: 0,
        };
        let method = self.method_mut(id);
        let earlier = method.codes.extract_if(.., |old| (old.osr_bci, old.copy_for) == (code.osr_bci, code.copy_for));
        let freed: usize = earlier.map(|old| old.weight).sum();
        method.tier2_compiles += 1;
        method.codes.push(code);
        self.weight -= freed;
        self.open = Some(OpenCompile { method: id, path: vec![0] });
        self.grow(id, size_of::<Code>() + size_of::<Body>() + OVERHEAD);
    }

    pub(super) fn add_call(&mut self, line: lines::Inline) {
        let Some(compiled) = self.open_with_room() else { return };
        let Some(&caller) = self.open.as_ref().and_then(|open| open.path.get(line.depth.checked_sub(1)?)) else {
            return;
        };
        let (mut call, mut target) = self.call_and_target(&line);
        let weight = size_of::<Call>() + size_of::<Target>() + size_of::<Body>() + size_of_val(&*call.receivers);
        let bodies = &mut self.grow(compiled, weight + 3 * OVERHEAD).bodies;

        let (callee, frequency) = (target.method, call.frequency_of(&target));
        let inlined = line.inlined.then_some(bodies.len());
        target.body = inlined;
        let calls = &mut bodies[caller].calls;
        // The targets of a call that tests its receiver have a line each.
        let goes_on = |last: &&mut Call| {
            let is_new = || last.targets.iter().all(|other| other.method != callee);
            last.bci == line.bci && line.share.is_some() && last.tests_receiver() && is_new()
        };
        match calls.last_mut().filter(goes_on) {
            Some(last) => last.targets.push(target),
            None => {
                call.targets = vec![target];
                calls.push(call);
            }
        }
        let inside = Some((caller, calls.len() - 1));
        bodies.extend(inlined.map(|_| body(callee, line.depth, inside, frequency)));
        if let Some(open) = &mut self.open {
            open.path.truncate(line.depth);
            open.path.extend(inlined);
        }
    }

    fn call_and_target(&mut self, line: &lines::Inline) -> (Call, Target) {
        let callee = self.method(&line.callee, Some(&line.callee_descriptor));
        let is_dynamic = line.binding == "dynamic";
        let receiver = |receiver: &lines::Receiver| Receiver {
            class: self.name(&receiver.class),
            count: receiver.count,
            holder: self.name(receiver.holder.as_deref().unwrap_or(&receiver.class)),
        };
        let receivers = line.receivers.iter().map(receiver).collect();
        // A method handle's adapter has nothing of the name or the descriptor of its target.
        let is_same_method = split_name(&line.declared).1 == &*self[callee].name;
        let call = Call {
            bci: line.bci,
            line: line.line,
            declared: if is_same_method { self.method(&line.declared, Some(&line.callee_descriptor)) } else { callee },
            binding: self.name(&line.binding),
            others_trap: line.others.as_deref() == Some("trap"),
            dispatches: line.dispatches.unwrap_or(is_dynamic || line.others.as_deref() == Some("call")),
            frequency: line.frequency.unwrap_or(1.0),
            receivers,
            other_receivers: line.other_receivers,
            targets: Vec::new(),
        };
        let target = Target {
            method: callee,
            share: line.share,
            bytecode_bytes: line.bytecode_bytes,
            why: self.why(&line.reason, &line.detail),
            body: None,
            is_called: line.called.unwrap_or(!line.inlined && !is_dynamic),
        };
        (call, target)
    }

    pub(super) fn add_decision(&mut self, line: lines::Optimize) {
        let Some(compiled) = self.open_with_room() else { return };
        // The phrase ends by naming the obstacle, which a remark does in fewer words.
        let named = line.obstacle.as_ref().and_then(|it| line.detail.rsplit_once(&format!(", in {}", it.method)));
        let mut decision = Decision {
            bci: line.bci,
            line: line.line,
            pass: self.name(&line.pass),
            is_applied: line.applied,
            why: self.why(&line.reason, named.map_or(&line.detail, |(phrase, _)| phrase)),
            obstacle: line.obstacle.map(|obstacle| self.place(&obstacle)),
            class: line.class.map(|class| self.name(&class)),
            escape: line.escape.map(|escape| self.name(&escape)),
        };
        let code = self[compiled].codes.last().expect("a compile is open");
        let callees = line.callers.iter().rev().skip(1).map(|caller| &caller.method).chain([&line.at]);
        let mut body = 0;
        for (call, callee) in line.callers.iter().rev().zip(callees) {
            let is_callee = |id: MethodId| (&*self[id].class, &*self[id].name) == split_name(callee);
            let Some(inner) = code.inlined_at(body, call.bci, is_callee) else {
                // The log has no line for this call, so the decision goes to the call itself.
                (decision.bci, decision.line) = (call.bci, call.line);
                break;
            };
            body = inner;
        }
        self.grow(compiled, size_of::<Decision>() + OVERHEAD).bodies[body].decisions.push(decision);
    }

    fn open_with_room(&mut self) -> Option<MethodId> {
        let method = self.open.as_ref()?.method;
        self.has_room(|model| model.focus.iter().any(|pattern| model[method].matches(pattern))).then_some(method)
    }

    /// Books memory for the open compile, and gives its code.
    fn grow(&mut self, method: MethodId, weight: usize) -> &mut Code {
        self.weight += weight;
        let code = self.method_mut(method).codes.last_mut().expect("a compile is open");
        code.weight += weight;
        code
    }
}

fn body(method: MethodId, depth: usize, inside: Option<(usize, usize)>, frequency: f32) -> Body {
    Body { method, depth, inside, frequency, calls: Vec::new(), decisions: Vec::new() }
}
