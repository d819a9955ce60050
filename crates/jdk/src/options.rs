//! What the launcher tells the class library.

use std::ffi::OsString;
use std::sync::OnceLock;

/// Where the `main` method is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Main {
    Class(String),
    Jar(String),
    /// `module` or `module/class`. A source file is an argument of the compiler's launcher, which is a module.
    Module(String),
}

/// What holds for the life of the VM, whichever program runs.
#[derive(Debug, Default)]
pub struct LaunchOptions {
    /// They override the VM's own. Of two with the same name, the later counts.
    pub properties: Vec<(String, String)>,
    /// What `RuntimeMXBean.getInputArguments` reports.
    pub vm_arguments: Vec<String>,
    pub assertions: Assertions,
    /// `-Xbootclasspath/a`, as a path list.
    pub boot_class_path_append: Option<String>,
}

#[derive(Debug)]
pub struct Program {
    /// `None` if only the reports are wanted.
    pub main: Option<Main>,
    pub args: Vec<OsString>,
    /// Printed first.
    pub reports: Vec<Report>,
    /// Load the main class, but do not run it.
    pub is_dry_run: bool,
}

#[derive(Debug)]
pub enum Report {
    /// `all`, `vm`, `properties`, `locale`, `security` or `system`.
    Settings(String),
    Modules,
    Module(String),
}

#[derive(Debug, Default)]
pub struct Assertions {
    /// `-ea` or `-da` without an argument.
    pub user_default: bool,
    /// `-esa` or `-dsa`.
    pub system_default: bool,
    /// The arguments of `-ea:` (true) and `-da:` in order, as typed: `pkg.Class`, `pkg...` or `...`.
    pub rules: Vec<(String, bool)>,
}

static OPTIONS: OnceLock<LaunchOptions> = OnceLock::new();

pub(crate) fn set(options: LaunchOptions) {
    OPTIONS.set(options).expect("the class library boots once");
}

pub(crate) fn options() -> &'static LaunchOptions {
    OPTIONS.get().expect("the class library is booting")
}
