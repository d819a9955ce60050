//! The JDK 17 that the tasks use.

use rung_java_home::Jdk;

use crate::{Result, packages};

pub fn find_or_install() -> Result<Jdk> {
    let find = || Jdk::find_with_compiler().ok();
    packages::find_or_install("JDK 17", find, |manager| manager.jdk, "set JAVA_HOME to its folder")
}
