//! The options in Rung's own spelling, and the text of `--help`.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use rung_events::{ClassPattern, MethodPattern};
use rung_explain::Expectation;
use rung_tiering::OptimizerOptions;

use super::values::{Assertion, code_cache_size, code_offset, heap_size, initial_heap_size, stack_size};

const USAGE: &str = "\
vm-cli [options] -cp PATH Main [args...]
       vm-cli [options] -jar FILE [args...]
       vm-cli [options] -m MODULE[/Main] [args...]
       vm-cli [options] File.java [args...]
       vm-cli [options] --tool javac|jar|javap|... [args...]";

const AFTER_HELP: &str = "\
As in java:
  -jar FILE, -m MODULE[/Main]   Run a jar's or a module's main class
  -ea[:NAME], -da[:NAME]        Turn assertions on or off: all, in a class, or in `package...`
  -esa, -dsa                    The same for the JDK's classes
  -version, --version           Print the version to stderr, or to stdout
  @FILE                         Read more arguments from a file
  CLASSPATH, JAVA_HOME, JAVA_TOOL_OPTIONS and JDK_JAVA_OPTIONS are honoured.

PAT is pkg.Class::method, where * stands for any text; such options can be repeated.
Logs go to stderr; stdout is the program's.

Examples:
  vm-cli Hello.java
  vm-cli -Xmx512m -jar app.jar input.txt
  vm-cli --explain 'Shapes::total' -cp classes Shapes              what became of each line, and why
  vm-cli --report report.html --source-path src -jar app.jar       findings, source and flame graph in one page
  vm-cli --sync-compile --expect 'no-alloc:Shapes::total' -cp classes Shapes
  vm-cli --jit-log jit.jsonl -cp classes Shapes; vm-cli --from-log jit.jsonl --explain 'Shapes::*'
  vm-cli --print-assembly 'Shapes::total' -cp classes Shapes";

const PROGRAM: &str = "Running a program";
const QUESTIONS: &str = "Asking why it is slow";
const LOGS: &str = "Seeing what the JIT does";
const PROFILES: &str = "Finding where time and memory go";
const JIT: &str = "Steering the JIT";
const MODULES: &str = "Modules";

/// Rung, a Java 17 virtual machine with a JIT that explains itself.
#[derive(Debug, Parser)]
#[command(name = "vm-cli", override_usage = USAGE, after_help = AFTER_HELP)]
#[command(args_override_self = true, disable_help_flag = true, max_term_width = 120)]
pub struct Flags {
    /// Folders, jars and DIR/* wildcards, separated by colons [-cp, -classpath]
    #[arg(long, value_name = "PATH", help_heading = PROGRAM)]
    pub class_path: Option<String>,
    /// Set a system property [-DNAME=VALUE]
    #[arg(long = "property", value_name = "NAME=VALUE", help_heading = PROGRAM)]
    pub properties: Vec<String>,
    /// Largest heap, such as 512m or 2G [-Xmx]
    #[arg(long, value_name = "SIZE", value_parser = heap_size, help_heading = PROGRAM)]
    pub max_heap: Option<usize>,
    /// Heap to start with [-Xms]
    #[arg(long, value_name = "SIZE", value_parser = initial_heap_size, help_heading = PROGRAM)]
    pub initial_heap: Option<usize>,
    /// Stack of each thread [-Xss]
    #[arg(long, value_name = "SIZE", value_parser = stack_size, help_heading = PROGRAM)]
    pub stack_size: Option<usize>,
    /// Run a source file, whatever its name, as this version of the language
    #[arg(long, value_name = "VERSION", help_heading = PROGRAM)]
    pub source: Option<String>,
    /// Allow classes that use Java 17's preview features
    #[arg(long, help_heading = PROGRAM)]
    pub enable_preview: bool,
    /// Load the main class, but do not run it
    #[arg(long, help_heading = PROGRAM)]
    pub dry_run: bool,
    /// The JDK 17 whose class library to use; default: JAVA_HOME, java on PATH, the usual folders
    #[arg(long, value_name = "DIR", help_heading = PROGRAM)]
    pub java_home: Option<PathBuf>,
    /// Write a folder for JAVA_HOME whose bin/java and bin/javac run on Rung, and stop
    #[arg(long, value_name = "DIR", help_heading = PROGRAM)]
    pub make_home: Option<PathBuf>,
    /// Print this help
    #[arg(long, help_heading = PROGRAM)]
    pub help: bool,

    /// At exit, what became of each line of these methods, why, and what to change
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = QUESTIONS)]
    pub explain: Vec<MethodPattern>,
    /// Exit with status 3 unless these methods are compiled, inlined, no-alloc, no-deopt or vectorized
    #[arg(long, value_name = "KIND:PAT", value_delimiter = ',', help_heading = QUESTIONS)]
    pub expect: Vec<Expectation>,
    /// Write one HTML page with findings, annotated source, timeline, flame graph and machine code
    #[arg(long, value_name = "FILE", help_heading = QUESTIONS)]
    pub report: Option<PathBuf>,
    /// Folders and jars of source files for --report, separated by colons; default: the current folder
    #[arg(long, value_name = "PATH", value_delimiter = ':', help_heading = QUESTIONS)]
    pub source_path: Vec<String>,
    /// Run no program, and answer the options above from a file of --jit-log
    #[arg(long, value_name = "FILE", help_heading = QUESTIONS)]
    pub from_log: Option<PathBuf>,
    /// Run no program, and list the decisions that differ between two files of --jit-log, hottest first
    #[arg(long, value_name = "OLD NEW", help_heading = QUESTIONS)]
    pub diff_log: Vec<PathBuf>,

    /// A line per compile, OSR and invalidation [-XX:+PrintCompilation]
    #[arg(long, help_heading = LOGS)]
    pub print_compilation: bool,
    /// The call tree of each compile: verdict, reason, receivers [-XX:+PrintInlining]
    #[arg(long, help_heading = LOGS)]
    pub print_inlining: bool,
    /// What each compile did to loops, allocations and loads, and what it could not do
    #[arg(long, help_heading = LOGS)]
    pub print_optimizations: bool,
    /// Each deoptimization: where, why, what happens next
    #[arg(long, help_heading = LOGS)]
    pub print_deopt: bool,
    /// Annotated machine code [-XX:CompileCommand=print,PAT]
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = LOGS)]
    pub print_assembly: Vec<MethodPattern>,
    /// Tier 2's graph after each pass that changes it
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = LOGS)]
    pub print_ir: Vec<MethodPattern>,
    /// Limit --print-compilation, --print-inlining, --print-optimizations and --print-deopt to these methods
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = LOGS)]
    pub print_only: Vec<MethodPattern>,
    /// A line per garbage collection [-verbose:gc]
    #[arg(long, help_heading = LOGS)]
    pub print_gc: bool,
    /// Write all events to a file, as JSON lines
    #[arg(long, value_name = "FILE", help_heading = LOGS)]
    pub jit_log: Option<PathBuf>,
    /// Name generated code in /tmp/perf-PID.map, for Linux's perf
    #[arg(long, help_heading = LOGS)]
    pub perf_map: bool,

    /// At exit, processor time by method, line and tier; with --print-assembly, by instruction too
    #[arg(long, help_heading = PROFILES)]
    pub profile: bool,
    /// Write the stacks that took processor time to a file, for flame-graph tools
    #[arg(long, value_name = "FILE", help_heading = PROFILES)]
    pub collapsed_stacks: Option<PathBuf>,
    /// At exit, who allocated how much, what survived, and what kept it alive
    #[arg(long, help_heading = PROFILES)]
    pub alloc_profile: bool,
    /// At exit, the fields, padding and size of the classes that match, and what merging objects would save
    #[arg(long, value_name = "CLASS", value_delimiter = ',', help_heading = PROFILES)]
    pub print_layout: Vec<ClassPattern>,
    /// Measure what common operations cost on this machine in each tier, and stop; takes about a minute
    #[arg(long, help_heading = PROFILES)]
    pub cost_table: bool,
    /// Limit --cost-table to the rows and groups that mention one of these
    #[arg(long, value_name = "WORD", value_delimiter = ',', requires = "cost_table", help_heading = PROFILES)]
    pub cost_only: Vec<String>,

    /// Highest tier: 0 interpreter, 1 baseline, 2 optimizer [-Xint, -XX:TieredStopAtLevel=]
    #[arg(long, value_name = "0|1|2", default_value_t = 2, value_parser = tier, help_heading = JIT)]
    pub tier_stop: u8,
    /// Room for machine code; when it is full, cold code is evicted [-XX:ReservedCodeCacheSize=]
    #[arg(long, value_name = "SIZE", value_parser = code_cache_size, help_heading = JIT)]
    pub code_cache: Option<usize>,
    /// Largest callee, in bytes of bytecode, that the inliner considers; 0 turns it off [-XX:FreqInlineSize=]
    #[arg(long, value_name = "N", value_parser = whole_number, help_heading = JIT)]
    #[arg(default_value_t = OptimizerOptions::default().inline_threshold)]
    pub inline_threshold: u32,
    /// Most machine code, in estimated bytes, that inlining may add to one compile
    #[arg(long, value_name = "N", value_parser = whole_number, help_heading = JIT)]
    #[arg(default_value_t = OptimizerOptions::default().inline_budget)]
    pub inline_budget: u32,
    /// Most levels of calls inlined into each other [-XX:MaxInlineLevel=]
    #[arg(long, value_name = "N", value_parser = whole_number, help_heading = JIT)]
    #[arg(default_value_t = OptimizerOptions::default().inline_depth)]
    pub inline_depth: u32,
    /// Most times that a method is inlined into itself [-XX:MaxRecursiveInlineLevel=]
    #[arg(long, value_name = "N", value_parser = whole_number, help_heading = JIT)]
    #[arg(default_value_t = OptimizerOptions::default().inline_recursion)]
    pub inline_recursion: u32,
    /// Never inline these methods [-XX:CompileCommand=dontinline,PAT]
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = JIT)]
    pub dont_inline: Vec<MethodPattern>,
    /// Inline these methods whatever their size [-XX:CompileCommand=inline,PAT]
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = JIT)]
    pub force_inline: Vec<MethodPattern>,
    /// Keep these methods in the interpreter [-XX:CompileCommand=exclude,PAT]
    #[arg(long, value_name = "PAT", value_delimiter = ',', help_heading = JIT)]
    pub dont_compile: Vec<MethodPattern>,
    /// Compile on the asking thread, and not in the background [-Xbatch]
    #[arg(long, help_heading = JIT)]
    pub sync_compile: bool,
    /// Generate code for a processor without AVX2, BMI and LZCNT [-XX:UseAVX=0]
    #[arg(long, help_heading = JIT)]
    pub baseline_cpu: bool,
    /// Start tier 2 code this far into a cache line, to see how much of a timing is placement
    #[arg(long, value_name = "BYTES", default_value_t = 0, value_parser = code_offset, help_heading = JIT)]
    pub code_offset: u8,
    /// Any of compile (almost at once), deopt (at random points) and gc (very often), with commas
    #[arg(long, value_name = "MODES", value_delimiter = ',', hide_possible_values = true, help_heading = JIT)]
    pub stress: Vec<Stress>,
    /// Any of ir (tier 2's graph and registers) and heap (around each collection), with commas
    #[arg(long, value_name = "CHECKS", value_delimiter = ',', hide_possible_values = true, help_heading = JIT)]
    pub verify: Vec<Check>,
    /// Leave out these passes of tier 2
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = pass, help_heading = JIT)]
    pub disable_pass: Vec<String>,
    /// Print the names that --disable-pass takes, and stop
    #[arg(long, help_heading = JIT)]
    pub list_passes: bool,

    /// Folders of modules, separated by colons [-p]
    #[arg(long, value_name = "PATH", help_heading = MODULES)]
    pub module_path: Option<String>,
    /// Modules that replace the JDK's upgradeable ones
    #[arg(long, value_name = "PATH", help_heading = MODULES)]
    pub upgrade_module_path: Option<String>,
    /// More root modules
    #[arg(long, value_name = "MODULES", help_heading = MODULES)]
    pub add_modules: Vec<String>,
    /// The only modules that can be seen
    #[arg(long, value_name = "MODULES", help_heading = MODULES)]
    pub limit_modules: Option<String>,
    /// MODULE=TARGETS: let a module read others
    #[arg(long, value_name = "RULE", help_heading = MODULES)]
    pub add_reads: Vec<String>,
    /// MODULE/PACKAGE=TARGETS: export a package
    #[arg(long, value_name = "RULE", help_heading = MODULES)]
    pub add_exports: Vec<String>,
    /// MODULE/PACKAGE=TARGETS: open a package to reflection
    #[arg(long, value_name = "RULE", help_heading = MODULES)]
    pub add_opens: Vec<String>,
    /// MODULE=PATH: add or replace classes of a module
    #[arg(long, value_name = "RULE", help_heading = MODULES)]
    pub patch_module: Vec<String>,
    /// Modules that may call restricted methods
    #[arg(long, value_name = "MODULES", help_heading = MODULES)]
    pub enable_native_access: Vec<String>,
    /// Print how the modules were resolved
    #[arg(long, help_heading = MODULES)]
    pub show_module_resolution: bool,
    /// List the modules that can be seen, and stop
    #[arg(long, help_heading = MODULES)]
    pub list_modules: bool,
    /// Describe a module, and stop [-d]
    #[arg(long, value_name = "MODULE", help_heading = MODULES)]
    pub describe_module: Option<String>,
    /// Look for conflicts among all modules, and stop
    #[arg(long, help_heading = MODULES)]
    pub validate_modules: bool,

    // Reached through `java`'s spellings, which `AFTER_HELP` lists.
    #[arg(long, hide = true)]
    pub assertions: Vec<Assertion>,
    #[arg(long, hide = true)]
    pub boot_class_path: Vec<String>,
    #[arg(long, hide = true, value_parser = super::values::size)]
    pub max_direct_memory: Option<usize>,
    #[arg(long, hide = true)]
    pub print_version: Option<VersionRequest>,
    #[arg(long, hide = true)]
    pub show_settings: Option<String>,
}

impl Flags {
    pub fn samples_cpu(&self) -> bool {
        self.profile || self.report.is_some() || self.collapsed_stacks.is_some()
    }

    /// Whether an option asks for the VM to start, but for no program to run.
    pub fn only_reports(&self) -> bool {
        let with_version = self.show_settings.is_some() && self.print_version.is_some_and(VersionRequest::stops);
        with_version || self.list_modules || self.describe_module.is_some() || self.validate_modules
    }
}

impl VersionRequest {
    pub fn stops(self) -> bool {
        matches!(self, Self::Stderr | Self::Stdout)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Stress {
    Compile,
    Deopt,
    Gc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Check {
    Ir,
    Heap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum VersionRequest {
    Stderr,
    Stdout,
    StderrThenRun,
    StdoutThenRun,
}

fn tier(text: &str) -> Result<u8, &'static str> {
    text.parse().ok().filter(|&tier| tier <= 2).ok_or("expected 0 (interpreter), 1 (baseline) or 2 (optimizer)")
}

fn pass(text: &str) -> Result<String, &'static str> {
    let known = rung_tiering::optional_passes().find(|&name| name == text);
    known.map(str::to_owned).ok_or("expected one of the names that --list-passes prints")
}

fn whole_number(text: &str) -> Result<u32, &'static str> {
    text.parse().map_err(|_| "expected a whole number, 0 or more")
}
