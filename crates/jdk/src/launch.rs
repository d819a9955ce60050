//! Runs a program's `main` method as the `java` launcher does.

use std::convert::Infallible;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use rung_events::EventSink;
use rung_runtime::known;
use rung_runtime::{BasicType, Handle, Hooks, JResult, KnownMethod, StartError, Thread, TierPolicy, Vm, VmOptions};

use crate::options::{self, LaunchOptions, Main, Program};
use crate::{boot, natives, release, reports, threads};

pub(crate) const HELPER: &str = "sun/launcher/LauncherHelper";
static LOAD_MAIN: KnownMethod = KnownMethod::new(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static PLATFORM_STRING: KnownMethod = KnownMethod::new(HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;");

/// Starts the VM, runs the program and ends the process with its exit status.
pub fn launch(
    vm_options: VmOptions,
    policy: &'static dyn TierPolicy,
    events: Arc<dyn EventSink>,
    options: LaunchOptions,
    program: Program,
) -> Result<Infallible, StartError> {
    crate::management::start();
    let vm = Vm::start(vm_options, Hooks { policy, natives: &natives::Binder, events })?;
    options::set(options);
    // The process's first thread has a stack whose size `-Xss` cannot set.
    let stack_bytes = Thread::os_stack_bytes(vm.default_stack_bytes);
    let builder = std::thread::Builder::new().name("main".to_owned()).stack_size(stack_bytes);
    match builder.spawn(move || run(&program)).map(std::thread::JoinHandle::join) {
        Ok(_) => vm.fatal("the main thread failed inside the VM"),
        Err(error) => vm.fatal(&format!("cannot start the main thread with a stack of {stack_bytes} bytes: {error}")),
    }
}

fn run(program: &Program) -> ! {
    let t = &mut Thread::attach();
    boot::boot(t);
    let failed = t.scope(|t| run_main(t, program)).is_err();
    threads::finish(t);
    boot::shut_down(t);
    t.exit(failed.into())
}

fn run_main(t: &mut Thread, program: &Program) -> JResult<()> {
    program.reports.iter().try_for_each(|report| reports::print(t, report))?;
    let Some(main) = &program.main else { return Ok(()) };
    let (mode, name) = match main {
        Main::Class(name) => (1, name),
        Main::Jar(name) => (2, name),
        Main::Module(name) => (3, name),
    };
    if let Main::Class(name) = main {
        crate::main_class::preload(t, name)?;
    }
    let name = platform_string(t, name.as_bytes())?;
    let mirror = LOAD_MAIN.call(t, &[true.into(), mode.into(), name.into()])?.object();
    let class = mirror.ok_or_else(|| t.throw_null_pointer())?.get(t).as_class();
    if program.is_dry_run {
        return Ok(());
    }
    let string = known::STRING.get(t)?;
    let arguments = t.new_object_array(string, &program.args, |t, argument| platform_string(t, argument.as_bytes()))?;
    release::run_main(t, class, arguments)
}

fn platform_string(t: &mut Thread, bytes: &[u8]) -> JResult<Option<Handle>> {
    let bytes = t.new_primitive_array(BasicType::Byte, bytes)?;
    Ok(PLATFORM_STRING.call(t, &[true.into(), bytes.into()])?.object())
}
