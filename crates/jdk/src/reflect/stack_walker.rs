//! `java.lang.StackWalker`, which takes frames in batches while its consumer runs on top of them.

use std::cell::RefCell;

use rung_runtime::stack::JavaFrame;
use rung_runtime::{Arguments, Class, Handle, JResult, KnownField, KnownMethod, Obj, Reference, Thread, Value};

use super::{ClassNatives, ILLEGAL_ARGUMENT};
use crate::invoke::MemberName;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const UNSUPPORTED: &str = "java/lang/UnsupportedOperationException";

/// The bits of a walk's mode.
const CLASSES_ONLY: i64 = 0x2;
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

static CONSUME: KnownMethod = KnownMethod::new(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static FRAME_MEMBER: KnownField<Reference> = KnownField::new("java/lang/StackFrameInfo", "memberName");
static FRAME_BCI: KnownField<i32> = KnownField::new("java/lang/StackFrameInfo", "bci");

/// The modes above are the ones that JDK 17 asks this about.
pub(super) const FACTORY_NATIVES: ClassNatives =
    ("java/lang/StackStreamFactory", &[("checkStackWalkModes", |_, _| Ok(true.into()))]);
pub(super) const NATIVES: ClassNatives = (WALKER, &[("callStackWalk", walk), ("fetchStackFrames", fetch)]);

/// Most walks end within their first batch, so the other frames are read only when a second one is asked for.
enum Walk {
    Taken(usize),
    Left(std::vec::IntoIter<JavaFrame>),
}

thread_local! {
    /// This thread's open walks, oldest first. A walk's anchor is its position plus one.
    static WALKS: RefCell<Vec<Walk>> = const { RefCell::new(Vec::new()) };
}

/// The frames that a walk shows, when `newer_walks` others were begun inside it.
fn frames(t: &Thread, mode: i64, newer_walks: usize) -> impl Iterator<Item = JavaFrame> {
    let is_walker = |class: &Class| class.is_boot_class(WALKER.as_bytes());
    let is_machinery = move |frame: &JavaFrame| {
        let class = frame.method.class();
        is_walker(class) || class.superclass.is_some_and(is_walker) || class.is_boot_class(b"java/lang/StackWalker")
    };
    let mut starts_left = newer_walks + 1;
    let from_start = t.frames().skip_while(move |frame| {
        starts_left -= usize::from(frame.method.name() == b"callStackWalk" && is_walker(frame.method.class()));
        starts_left > 0
    });
    let shows_hidden = mode & (SHOW_HIDDEN | FOR_CALLER_CLASS) == SHOW_HIDDEN;
    from_start.skip_while(is_machinery).filter(move |frame| shows_hidden || !frame.method.is_hidden())
}

fn walk(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (mode, skip, size, start) = (arguments.long(1), arguments.int(3), arguments.int(4), arguments.int(5));
    if mode & LIVE_FRAMES != 0 {
        return Err(t.throw(UNSUPPORTED, "Rung does not show the locals and operands of stack frames"));
    }
    let batch: Vec<_> = frames(t, mode, 0).skip(skip as usize).take(size as usize).collect();
    let buffer = arguments.non_null(t, 6)?;
    let end = store(t, mode, &batch, buffer, start)?;
    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(Walk::Taken(skip as usize + batch.len()));
        walks.len() as i64
    });
    let result =
        CONSUME.call(t, &[arguments.this().into(), anchor.into(), skip.into(), size.into(), start.into(), end.into()]);
    WALKS.with_borrow_mut(Vec::pop);
    result
}

fn fetch(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (mode, anchor, size, start) = (arguments.long(1), arguments.long(3), arguments.int(5), arguments.int(6));
    let batch = WALKS.with_borrow_mut(|walks| {
        let open = walks.len();
        let walk = walks.get_mut((anchor as usize).wrapping_sub(1))?;
        let mut left = match std::mem::replace(walk, Walk::Taken(0)) {
            Walk::Taken(count) => frames(t, mode, open - anchor as usize).skip(count).collect::<Vec<_>>().into_iter(),
            Walk::Left(left) => left,
        };
        let batch: Vec<_> = left.by_ref().take(size as usize).collect();
        *walk = Walk::Left(left);
        Some(batch)
    });
    let batch = batch.ok_or_else(|| t.throw("java/lang/InternalError", "the stack walk is not open"))?;
    let buffer = arguments.non_null(t, 7)?;
    Ok(store(t, mode, &batch, buffer, start)?.into())
}

/// Fills `buffer` from `start` on, and returns where the batch ends.
fn store(t: &mut Thread, mode: i64, batch: &[JavaFrame], buffer: Handle, start: i32) -> JResult<i32> {
    if start < 0 || start as usize + batch.len() > buffer.get(t).array_length() {
        return Err(t.throw(ILLEGAL_ARGUMENT, "not enough space in buffers"));
    }
    if let Some(first) =
        batch.first().filter(|first| mode & FOR_CALLER_CLASS != 0 && first.method.is_caller_sensitive())
    {
        let message = format!("StackWalker::getCallerClass called from @CallerSensitive {} method", first.method);
        return Err(t.throw(UNSUPPORTED, message));
    }
    let buffer = buffer.get(t);
    for (frame, index) in batch.iter().zip(start as usize..) {
        if mode & CLASSES_ONLY != 0 {
            buffer.set_element(index, Some(frame.method.class().mirror(t)));
        } else if let Some(info) = buffer.element(index) {
            FRAME_BCI.set(info, frame.bci.into());
            FRAME_MEMBER.get(info).into_iter().for_each(|member| MemberName(member).set_direct(t, frame.method));
        }
    }
    Ok(start + batch.len() as i32)
}

/// The frame that a `StackFrameInfo` stands for.
pub(super) fn frame_of(info: Obj<'_>) -> Option<JavaFrame> {
    Some(JavaFrame { method: MemberName(FRAME_MEMBER.get(info)?).method()?, bci: FRAME_BCI.get(info) as u16 })
}
