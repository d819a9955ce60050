//! The one virtual machine of the process.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rung_abi::memory_map::{self, Globals};
use rung_abi::stubs::Stubs;
use rung_classfile::jimage::{Image, ImageError};
use rung_events::EventSink;
use rung_heap::{Heap, HeapConfig, HeapError};

use crate::code::{CODE_CACHE_BYTES, CodeCache};
use crate::gc::Collector;
use crate::hierarchy::Hierarchy;
use crate::link::{Constraints, Selectors};
use crate::monitor::Monitors;
use crate::profile::{ProfileOptions, Profiler};
use crate::statistics::Statistics;
use crate::string::InternTable;
use crate::thread::World;
use crate::unload::Unloader;
use crate::{BootPath, Class, JResult, Loader, NativeBinder, Thread, TierPolicy, entry, fault, metadata};

pub struct VmOptions {
    pub java_home: PathBuf,
    pub heap: HeapConfig,
    /// `-Xss`: the stack that Java code may use on a thread that asks for no size of its own.
    pub stack_bytes: Option<usize>,
    /// Whether classes may use the preview features of the language.
    pub enable_preview: bool,
    pub code_cache_bytes: Option<usize>,
    pub profile: ProfileOptions,
}

/// What the layers above supply.
pub struct Hooks {
    pub policy: &'static dyn TierPolicy,
    pub natives: &'static dyn NativeBinder,
    pub events: Arc<dyn EventSink>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Heap(#[from] HeapError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error("cannot reserve the {what} at {address:#x}: {source}; if `ulimit -v` is set, raise it")]
    Reserve { what: &'static str, address: usize, source: std::io::Error },
    #[error("--code-cache must be from {}m to {}m", CODE_CACHE_BYTES.start() >> 20, CODE_CACHE_BYTES.end() >> 20)]
    CodeCacheSize,
    #[error("cannot start the profiler's thread: {0}")]
    Profiler(std::io::Error),
    #[error("a process can hold only one virtual machine")]
    AlreadyStarted,
}

pub struct Vm {
    pub java_home: PathBuf,
    pub default_stack_bytes: usize,
    pub enable_preview: bool,
    pub heap: Heap,
    pub image: Image,
    pub boot_loader: &'static Loader,
    pub code: CodeCache,
    pub stubs: Stubs,
    pub events: Arc<dyn EventSink>,
    pub hierarchy: Hierarchy,
    pub world: World,
    pub statistics: Statistics,
    pub profiler: Profiler,
    pub boot_path: OnceLock<Box<dyn BootPath>>,
    pub(crate) policy: &'static dyn TierPolicy,
    pub(crate) natives: &'static dyn NativeBinder,
    pub(crate) collector: Collector,
    pub(crate) unloader: Unloader,
    pub(crate) monitors: Monitors,
    pub(crate) strings: InternTable,
    pub(crate) selectors: Selectors,
    pub(crate) constraints: Constraints,
    pub(crate) void: OnceLock<&'static Class>,
}

static VM: OnceLock<Vm> = OnceLock::new();

/// Panics before [`Vm::start`].
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been started")
}

impl Vm {
    /// Reserves memory and generates the stubs. Next, attach a thread and call [`Vm::load_core_classes`].
    pub fn start(options: VmOptions, hooks: Hooks) -> Result<&'static Vm, StartError> {
        if VM.get().is_some() {
            return Err(StartError::AlreadyStarted);
        }
        let image = Image::open(&options.java_home.join("lib/modules"))?;
        let heap = Heap::new(options.heap)?;
        metadata::reserve("globals", memory_map::GLOBALS, false)?;
        metadata::reserve("metadata area", memory_map::METADATA, false)?;
        let code = CodeCache::new(options.code_cache_bytes)?;
        let stubs = hooks.policy.generate_stubs(&code, &entry::runtime_calls());
        let vm = Vm {
            java_home: options.java_home,
            default_stack_bytes: options.stack_bytes.unwrap_or(1 << 20),
            enable_preview: options.enable_preview,
            heap,
            image,
            boot_loader: Loader::boot(),
            code,
            stubs,
            events: hooks.events,
            hierarchy: Hierarchy::default(),
            world: World::default(),
            statistics: Statistics::default(),
            profiler: Profiler::new(options.profile),
            boot_path: OnceLock::new(),
            policy: hooks.policy,
            natives: hooks.natives,
            collector: Collector::default(),
            unloader: Unloader::default(),
            monitors: Monitors::default(),
            strings: InternTable::default(),
            selectors: Selectors::default(),
            constraints: Constraints::default(),
            void: OnceLock::new(),
        };
        VM.set(vm).map_err(|_| StartError::AlreadyStarted)?;
        fault::install_handlers();
        self::vm().profiler.start().map_err(StartError::Profiler)?;
        Ok(self::vm())
    }

    /// Loads the classes without which no object can be made. It runs no Java code.
    pub fn load_core_classes(&self, t: &mut Thread) -> JResult<()> {
        t.scope(crate::class::load_core_classes)
    }

    pub(crate) fn globals(&self) -> &'static Globals {
        // SAFETY: `start` mapped this page for good, and zeroed atomics are valid.
        unsafe { &*std::ptr::with_exposed_provenance(memory_map::GLOBALS.start) }
    }

    /// How much of the metadata area has been handed out.
    pub fn metadata_bytes(&self) -> usize {
        metadata::used_bytes()
    }
}
