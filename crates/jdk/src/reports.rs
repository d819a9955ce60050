//! What the launcher prints about the VM and its modules. The class library writes the text.

use rung_runtime::{JResult, KnownMethod, Thread, vm};

use crate::launch::HELPER;
use crate::options::Report;

static SHOW_SETTINGS: KnownMethod = KnownMethod::new(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
static LIST_MODULES: KnownMethod = KnownMethod::new(HELPER, "listModules", "()V");
static DESCRIBE_MODULE: KnownMethod = KnownMethod::new(HELPER, "describeModule", "(Ljava/lang/String;)V");

pub(crate) fn print(t: &mut Thread, report: &Report) -> JResult<()> {
    match report {
        Report::Settings(section) => {
            let option = t.new_string(&format!("-XshowSettings:{section}"))?;
            let [heap, stack] = [vm().heap.max_bytes(), vm().default_stack_bytes].map(|bytes| (bytes as i64).into());
            SHOW_SETTINGS.call(t, &[true.into(), option.into(), 0i64.into(), heap, stack])
        }
        Report::Modules => LIST_MODULES.call(t, &[]),
        Report::Module(name) => {
            let name = t.new_string(name)?;
            DESCRIBE_MODULE.call(t, &[name.into()])
        }
    }
    .map(drop)
}
