//! Turns the flags into each crate's options, and runs the program.

use std::fs::File;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use rung_explain::{Log, LogOptions, Questions};
use rung_java_home::Jdk;
use rung_jdk::{Assertions, LaunchOptions, Program, Report};
use rung_runtime::profile::ProfileOptions;
use rung_runtime::{HeapConfig, VmOptions};
use rung_tiering::{OptimizerOptions, PerfMap, Tiering, TieringOptions};

use crate::args::{AssertionScope, Check, Flags, Stress};
use crate::error::{Error, Result};
use crate::program::Launch;

/// Returns only if the VM cannot start; otherwise the program ends the process.
pub fn run(jdk: &Jdk, flags: &Flags, launch: Launch, questions: Questions) -> Result<ExitCode> {
    let Launch { main, args, properties, vm_arguments } = launch;
    let perf_map = flags.perf_map.then(create_perf_map).transpose()?;
    let policy = Tiering::new(tiering_options(flags, perf_map)).map_err(Error::from_cause)?;
    let log = Arc::new(open_log(flags, questions)?);
    let options = LaunchOptions {
        properties,
        vm_arguments,
        assertions: assertions(flags),
        boot_class_path_append: (!flags.boot_class_path.is_empty()).then(|| flags.boot_class_path.join(":")),
    };
    let program = Program { main, args, reports: reports(flags), is_dry_run: flags.dry_run };
    let Err(error) = rung_jdk::launch(vm_options(jdk, flags), policy, log, options, program);
    Err(Error::from_cause(error))
}

fn reports(flags: &Flags) -> Vec<Report> {
    let settings = flags.show_settings.clone().map(Report::Settings);
    let module = flags.describe_module.clone().map(Report::Module);
    [settings, flags.list_modules.then_some(Report::Modules), module].into_iter().flatten().collect()
}

fn vm_options(jdk: &Jdk, flags: &Flags) -> VmOptions {
    let heap = HeapConfig {
        max_bytes: flags.max_heap,
        initial_bytes: flags.initial_heap.filter(|&bytes| bytes != 0),
        stress: flags.stress.contains(&Stress::Gc),
        verify: flags.verify.contains(&Check::Heap),
    };
    VmOptions {
        java_home: jdk.home.clone(),
        heap,
        stack_bytes: flags.stack_size.filter(|&bytes| bytes != 0),
        enable_preview: flags.enable_preview,
        code_cache_bytes: flags.code_cache,
        profile: ProfileOptions {
            time: flags.samples_cpu(),
            allocations: flags.alloc_profile,
            layouts: flags.print_layout.clone(),
        },
    }
}

fn tiering_options(flags: &Flags, perf_map: Option<PerfMap>) -> TieringOptions {
    TieringOptions {
        tier_stop: flags.tier_stop,
        dont_compile: flags.dont_compile.clone(),
        sync_compile: flags.sync_compile,
        baseline_cpu: flags.baseline_cpu,
        code_offset: flags.code_offset,
        stress_compile: flags.stress.contains(&Stress::Compile),
        perf_map,
        optimizer: OptimizerOptions {
            inline_threshold: flags.inline_threshold,
            inline_budget: flags.inline_budget,
            inline_depth: flags.inline_depth,
            inline_recursion: flags.inline_recursion,
            // An excluded method must not get compiled as part of its callers either.
            dont_inline: [&flags.dont_inline[..], &flags.dont_compile].concat(),
            disabled_passes: flags.disable_pass.clone(),
            print_ir: flags.print_ir.clone(),
            verify: cfg!(debug_assertions) || flags.verify.contains(&Check::Ir),
            force_inline: flags.force_inline.clone(),
            stress_deopt: flags.stress.contains(&Stress::Deopt),
            ..OptimizerOptions::default()
        },
    }
}

fn assertions(flags: &Flags) -> Assertions {
    let mut assertions = Assertions::default();
    for switch in &flags.assertions {
        match &switch.scope {
            AssertionScope::Program => assertions.user_default = switch.enabled,
            AssertionScope::System => assertions.system_default = switch.enabled,
            AssertionScope::Named(name) => assertions.rules.push((name.clone(), switch.enabled)),
        }
    }
    assertions
}

fn create_perf_map() -> Result<PerfMap> {
    PerfMap::create().map_err(|error| {
        Error::new(
            format!("cannot write the --perf-map file '{}': {error}", PerfMap::path().display()),
            "perf looks for it only there. Make the folder writable, or remove what has that name.",
        )
    })
}

fn open_log(flags: &Flags, questions: Questions) -> Result<Log> {
    let options = LogOptions {
        compilation: flags.print_compilation,
        inlining: flags.print_inlining,
        optimizations: flags.print_optimizations,
        deopt: flags.print_deopt,
        gc: flags.print_gc,
        assembly: flags.print_assembly.clone(),
        only: flags.print_only.clone(),
        jit_log: flags.jit_log.clone(),
        questions,
        collapsed_stacks: flags.collapsed_stacks.as_deref().map(create_stacks_file).transpose()?,
    };
    Log::open(options)
        .map_err(|error| Error::unwritable("--jit-log", &flags.jit_log.clone().unwrap_or_default(), &error))
}

fn create_stacks_file(path: &Path) -> Result<Arc<File>> {
    File::create(path).map(Arc::new).map_err(|error| Error::unwritable("--collapsed-stacks", path, &error))
}
