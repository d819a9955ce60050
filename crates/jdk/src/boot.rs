//! Brings the class library up, from no classes to the system class loader, and shuts it down.

use rung_runtime::{JResult, KnownClass, KnownField, KnownMethod, Thread, known, vm};

use crate::{release, signals, threads};

const SYSTEM: &str = "java/lang/System";
const UNSAFE_CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";

/// Properties and the standard streams.
static PHASE_1: KnownMethod = KnownMethod::new(SYSTEM, "initPhase1", "()V");
/// The module system. Only `java.base` can be loaded until it ends.
static PHASE_2: KnownMethod = KnownMethod::new(SYSTEM, "initPhase2", "(ZZ)I");
/// The security manager and the system class loader.
static PHASE_3: KnownMethod = KnownMethod::new(SYSTEM, "initPhase3", "()V");
static SHUT_DOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");

/// Boots on the calling thread, which becomes the thread `main`. A failure ends the process, as it does under `java`.
pub(crate) fn boot(t: &mut Thread) {
    if let Err(thrown) = t.scope(run_phases) {
        let exception = t.catch(thrown);
        vm().fatal(&format!("the class library failed to start\n{}", threads::dump::describe(t, exception)));
    }
}

fn run_phases(t: &mut Thread) -> JResult<()> {
    static SYSTEM_CLASS: KnownClass = KnownClass::new(SYSTEM);
    static MODULE: KnownClass = KnownClass::new("java/lang/Module");

    crate::boot_path::install(crate::options::options());
    vm().load_core_classes(t)?;
    for class in [&known::STRING, &SYSTEM_CLASS, &known::CLASS] {
        class.initialized(t)?;
    }
    threads::adopt_main(t)?;
    MODULE.initialized(t)?;
    set_unsafe_constants(t)?;
    initialize_all(t, &release::BEFORE_PHASE_1)?;
    t.prepare_errors()?;
    PHASE_1.call(t, &[])?;
    t.prepare_boxes()?;
    signals::start(t)?;
    initialize_all(t, &release::BEFORE_PHASE_2)?;
    // It has told the user why it failed.
    if PHASE_2.call(t, &[false.into(), false.into()])?.int() != 0 {
        vm().fail_to_launch();
    }
    PHASE_3.call(t, &[]).map(drop)
}

fn initialize_all(t: &mut Thread, classes: &[KnownClass]) -> JResult<()> {
    classes.iter().try_for_each(|class| class.initialized(t).map(drop))
}

/// The class sets its constants to zero, for the VM to overwrite before anything reads them.
fn set_unsafe_constants(t: &mut Thread) -> JResult<()> {
    static CLASS: KnownClass = KnownClass::new(UNSAFE_CONSTANTS);
    static ADDRESS_SIZE: KnownField<i32> = KnownField::new(UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
    static PAGE_SIZE: KnownField<i32> = KnownField::new(UNSAFE_CONSTANTS, "PAGE_SIZE");
    static UNALIGNED_ACCESS: KnownField<bool> = KnownField::new(UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");

    let statics = CLASS.initialized(t)?.mirror(t);
    ADDRESS_SIZE.set(statics, size_of::<usize>() as i32);
    // SAFETY: the call has no preconditions.
    PAGE_SIZE.set(statics, unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as i32);
    UNALIGNED_ACCESS.set(statics, true);
    Ok(())
}

/// Waits for the last thread that is no daemon, and runs the shutdown hooks. The caller has no `java.lang.Thread`.
pub(crate) fn shut_down(t: &mut Thread) {
    t.scope(|t| {
        // With the heap full there can be no thread object, and so no hooks; the other threads still finish.
        let adopted = threads::adopt(t, Some("DestroyJavaVM"), None, false).map_err(|thrown| t.catch(thrown));
        threads::wait_for_users(t, usize::from(adopted.is_ok()));
        if adopted.is_ok() {
            _ = SHUT_DOWN.call(t, &[]).map_err(|thrown| t.catch(thrown));
        }
    });
}
