//! A host over `Samples.java`, in which every link is resolved and each test writes its own profile and history.

use std::collections::HashMap;
use std::num::NonZeroI16;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use rung_abi::code::Instruction;
use rung_abi::intrinsics::Intrinsic;
use rung_abi::{BasicType, Low, RootSlot};
use rung_classfile::bytecode::{self, InvokeKind, Operation};
use rung_classfile::flow::Flow;
use rung_classfile::{Checks, ClassFile, Member, descriptor};
use rung_events::{MethodName, TrapReason};
use rung_optimizer::host::*;
use rung_optimizer::ir::{CallTarget, ClassRef, MethodRef, Order};
use smallvec::SmallVec;

const OBJECT: &[u8] = b"java/lang/Object";

struct Class {
    id: ClassRef,
    name: &'static [u8],
    file: Option<&'static ClassFile<'static>>,
}

struct Method {
    id: MethodRef,
    class: ClassRef,
    member: &'static Member<'static>,
    flow: Option<Flow<'static>>,
}

struct Program {
    classes: Vec<Class>,
    methods: Vec<Method>,
}

fn below_2_gib<T>(value: T) -> Low<T> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
    // SAFETY: the mapping is new, large enough, and never unmapped.
    unsafe {
        let page = libc::mmap(std::ptr::null_mut(), size_of::<T>(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        assert_ne!(page, libc::MAP_FAILED);
        page.cast::<T>().write(value);
        Low::new(&*page.cast::<T>())
    }
}

fn new_method(class: ClassRef) -> MethodRef {
    let (entry, body, handler_base, code, links, profile, calls_left, loops_left, overridden) = Default::default();
    let (frame_bytes, argument_slots, max_locals, max_stack, is_static) = Default::default();
    below_2_gib(rung_abi::method::Method {
        entry,
        body,
        handler_base,
        class,
        code,
        links,
        profile,
        calls_left,
        loops_left,
        frame_bytes,
        argument_slots,
        max_locals,
        max_stack,
        is_static,
        overridden,
    })
}

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("graph-samples");
    _ = std::fs::remove_dir_all(&folder);
    let javac = rung_java_home::Jdk::find_with_compiler().unwrap().tool("javac");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/graphs/Samples.java");
    assert!(Command::new(javac).args([source, "-d"]).arg(&folder).status().unwrap().success());
    let class = |name, file| Class { id: below_2_gib(Default::default()), name, file };
    let mut classes = vec![class(OBJECT, None), class(b"[I", None), class(b"I", None)];
    let mut methods = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap().leak();
        let file: &ClassFile<'_> = Box::leak(Box::new(ClassFile::parse(bytes, Checks::Trusted).unwrap()));
        classes.push(class(file.name, Some(file)));
        let class = classes.last().unwrap().id;
        for member in &file.methods {
            let analyse = |code| Flow::compute(&code, &file.pool, member.descriptor, member.flags.is_static()).unwrap();
            methods.push(Method { id: new_method(class), class, member, flow: member.code(&file.pool).map(analyse) });
        }
    }
    // `Object.<init>`
    let member = Box::leak(Box::new(Member {
        name: b"<init>",
        descriptor: b"()V",
        flags: Default::default(),
        attributes: Default::default(),
    }));
    let code = rung_classfile::Code::new(0, 1, &[bytecode::op::RETURN]);
    let flow = Flow::compute(&code, &classes[3].file.unwrap().pool, b"()V", false).ok();
    methods.push(Method { id: new_method(classes[0].id), class: classes[0].id, member, flow });
    Program { classes, methods }
});

fn class(id: ClassRef) -> &'static Class {
    PROGRAM.classes.iter().find(|class| class.id == id).unwrap()
}

fn named(name: &[u8]) -> Option<ClassRef> {
    PROGRAM.classes.iter().find(|class| class.name == name).map(|class| class.id)
}

fn method(id: MethodRef) -> &'static Method {
    PROGRAM.methods.iter().find(|method| method.id == id).unwrap()
}

fn superclass(id: ClassRef) -> Option<ClassRef> {
    let declared = class(id).file.and_then(|file| named(file.super_name?));
    declared.or(named(OBJECT)).filter(|&parent| parent != id)
}

fn find_method(holder: ClassRef, name: &[u8]) -> Option<MethodRef> {
    let own = PROGRAM.methods.iter().find(|method| method.class == holder && method.member.name == name);
    own.map(|method| method.id).or_else(|| find_method(superclass(holder)?, name))
}

/// A method of `Samples`.
pub fn sample(name: &str) -> MethodRef {
    find_method(named(b"Samples").unwrap(), name.as_bytes()).unwrap()
}

/// A class nested in `Samples`.
pub fn nested(name: &str) -> ClassRef {
    named(format!("Samples${name}").as_bytes()).unwrap()
}

/// Every branch has the same counts, and every call the same receivers.
#[derive(Default)]
pub struct Fake {
    pub is_mature: bool,
    pub branches: Option<[u32; 2]>,
    pub receivers: Vec<(&'static str, u32)>,
    pub other_receivers: u32,
    pub changes: Option<u32>,
    pub sampled: Vec<(&'static str, u32)>,
    /// The method of `Samples` that has receivers of its own under every caller.
    pub lead: Option<&'static str>,
    /// The classes that every type is sealed to.
    pub sealed: Vec<&'static str>,
    pub has_no_column: bool,
    pub failed: Vec<TrapReason>,
    pub unresolved: HashMap<&'static str, u16>,
}

impl Host for Fake {
    fn method(&self, id: MethodRef) -> MethodInfo {
        let Method { class, member, flow, .. } = method(id);
        MethodInfo {
            class: *class,
            descriptor: member.descriptor,
            flags: member.flags,
            bytecode_bytes: flow.as_ref().map_or(0, |flow| flow.code().bytes.len() as u32),
            intrinsic: None,
            hint: InlineHint::None,
            has_run: true,
            boxes: false,
        }
    }

    fn flow(&self, id: MethodRef) -> Option<&'static Flow<'static>> {
        method(id).flow.as_ref()
    }

    fn method_name(&self, id: MethodRef) -> MethodName {
        let name = String::from_utf8_lossy(method(id).member.name).into_owned();
        rung_events::NameParts { class: self.class_name(method(id).class), name, ..Default::default() }.into()
    }

    fn line(&self, _: MethodRef, _: u16) -> Option<u16> {
        None
    }

    fn optimized_bytes(&self, _: MethodRef) -> Option<u32> {
        None
    }

    fn link(&self, id: MethodRef, bci: u16) -> Option<Link> {
        let flow = self.flow(id).filter(|_| self.is_linked(id, bci))?;
        Some(match bytecode::decode(flow.code().bytes, bci.into()).unwrap().operation {
            Operation::Field { access, index } => {
                let reference = flow.pool().member_ref(index)?;
                let holder = named(reference.class_name)?;
                let fields = &class(holder).file?.fields;
                let position = fields.iter().position(|field| field.name == reference.name)?;
                let if_volatile = |order| if fields[position].flags.is_volatile() { order } else { Order::Plain };
                Link::Field(Field {
                    holder,
                    offset: 8 + 8 * position as u32,
                    ty: BasicType::of(reference.descriptor),
                    class: self.declared_class(holder, reference.descriptor),
                    is_static: access.is_static(),
                    load_order: if_volatile(Order::Ordered),
                    store_order: if_volatile(Order::Sequential),
                    constancy: Constancy::Mutable,
                    is_stable: false,
                    holds_trace: false,
                })
            }
            Operation::Invoke { kind, index } => {
                let reference = flow.pool().member_ref(index)?;
                let through = named(reference.class_name)?;
                let resolved = find_method(through, reference.name)?;
                let dispatched = |target| Callee::Dispatched(Dispatch { resolved, through, target });
                Link::Call(match kind {
                    InvokeKind::Virtual => dispatched(CallTarget::Virtual { offset: -4 }),
                    InvokeKind::Interface => dispatched(CallTarget::Interface { selector: 8 }),
                    _ => Callee::Direct(resolved),
                })
            }
            Operation::New { index } | Operation::CheckCast { index } | Operation::InstanceOf { index } => {
                Link::Class(named(flow.pool().class_name(index)?)?)
            }
            other => panic!("the samples have no {other:?}"),
        })
    }

    fn is_linked(&self, id: MethodRef, bci: u16) -> bool {
        self.unresolved.get(self.method_name(id).name.as_str()) != Some(&bci)
    }

    fn catch_class(&self, id: MethodRef, pool_index: u16) -> Option<ClassRef> {
        named(self.flow(id)?.pool().class_name(pool_index)?)
    }

    fn declared_class(&self, _: ClassRef, descriptor: &[u8]) -> Option<ClassRef> {
        named(descriptor::class_name(descriptor).unwrap_or(descriptor))
    }

    fn has_mature_profile(&self, _: MethodRef) -> bool {
        self.is_mature
    }

    fn branch_counts(&self, _: MethodRef, _: u16) -> Option<SmallVec<[u32; 2]>> {
        self.branches.map(SmallVec::from)
    }

    fn type_profile(&self, _: MethodRef, _: u16) -> Option<TypeProfile> {
        let classes = self.receivers.iter().map(|&(name, count)| (nested(name), count)).collect();
        Some(TypeProfile { classes, others: self.other_receivers, changes: self.changes, ..TypeProfile::default() })
    }

    fn sampled_receivers(&self, _: &[Instruction]) -> Option<TypeProfile> {
        let classes = self.sampled.iter().map(|&(name, count)| (nested(name), count)).collect();
        (!self.sampled.is_empty()).then(|| TypeProfile { classes, is_sampled: true, ..TypeProfile::default() })
    }

    fn leads(&self, path: &[Instruction]) -> Vec<Lead> {
        let lead = |name| Lead { callee: sample(name), anchor: Some(path[0]), is_only_callee: true };
        self.lead.map(lead).into_iter().collect()
    }

    fn copy_entry(&self, method: MethodRef, _: Instruction) -> Option<u32> {
        Some(method.address())
    }

    fn table(&self, method: MethodRef, _: &[i32]) -> u32 {
        method.address()
    }

    fn column_of_constants(&self, _: &[(ClassRef, NonZeroI16)]) -> Option<usize> {
        (!self.has_no_column).then_some(0)
    }

    fn times_trapped(&self, _: MethodRef, _: u16, reason: TrapReason) -> u32 {
        self.failed.iter().filter(|&&failed| failed == reason).count() as u32
    }

    fn sealed_classes(&self, _: ClassRef) -> Option<Vec<ClassRef>> {
        (!self.sealed.is_empty()).then(|| self.sealed.iter().map(|name| nested(name)).collect())
    }

    fn class(&self, id: ClassRef) -> ClassInfo {
        let Class { name, file, .. } = class(id);
        ClassInfo {
            is_interface: file.is_some_and(|file| file.flags.is_interface()),
            is_leaf: file.map_or(*name != OBJECT, |file| file.flags.is_final()),
            can_allocate: true,
            superclass: superclass(id),
            element: named(b"I").filter(|_| name == b"[I").map(|int| (BasicType::Int, int)),
            array: None,
        }
    }

    fn class_name(&self, id: ClassRef) -> String {
        descriptor::display_class(class(id).name)
    }

    fn is_subtype(&self, id: ClassRef, of: ClassRef) -> bool {
        let implements = class(id).file.is_some_and(|file| file.interfaces.contains(&class(of).name));
        id == of || implements || superclass(id).is_some_and(|parent| self.is_subtype(parent, of))
    }

    fn primitive_array_class(&self, element: BasicType) -> ClassRef {
        named(&[b'[', element.letter()]).unwrap()
    }

    fn failure_class(&self, _: rung_abi::calls::RuntimeCall) -> Option<ClassRef> {
        None
    }

    fn instance_field(&self, _: ClassRef, _: u32) -> Option<Field> {
        None
    }

    fn select(&self, id: ClassRef, call: &Dispatch) -> Option<MethodRef> {
        let found = find_method(id, method(call.resolved).member.name);
        found.filter(|&found| self.is_subtype(id, call.through) && !method(found).member.flags.is_abstract())
    }

    fn unique_target(&self, context: ClassRef, call: &Dispatch) -> Option<Assumed<MethodRef>> {
        let subtypes = PROGRAM.classes.iter().filter(|class| self.is_subtype(class.id, context));
        let mut targets = subtypes.filter_map(|class| self.select(class.id, call));
        let target = targets.next()?;
        let assumption = Assumption::UniqueTarget { context, resolved: call.resolved, target };
        targets.all(|other| other == target).then_some(Assumed::new(target, assumption))
    }

    fn sole_class(&self, _: ClassRef) -> Option<Assumed<ClassRef>> {
        None
    }

    fn mirror(&self, class: ClassRef) -> Object {
        Object { slot: RootSlot(class.address().try_into().unwrap()), class: named(OBJECT).unwrap() }
    }

    fn caller_class(&self, _: &[MethodRef]) -> Option<ClassRef> {
        None
    }

    fn mirrored_class(&self, _: RootSlot) -> Option<ClassRef> {
        None
    }

    fn array_length(&self, _: RootSlot) -> Option<i32> {
        None
    }

    fn array_element_type(&self, _: RootSlot) -> Option<BasicType> {
        None
    }

    fn field_in(&self, _: RootSlot, _: u32) -> Option<Field> {
        None
    }

    fn read(&self, _: RootSlot, _: usize, _: BasicType) -> Constant {
        unreachable!("no object has a known field")
    }

    fn call_site_target(&self, _: RootSlot) -> Option<Assumed<Object>> {
        None
    }

    fn handle_target(&self, _: Intrinsic, _: RootSlot) -> Option<Callee> {
        None
    }
}
