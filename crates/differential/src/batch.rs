//! Programs compiled into one folder, with what HotSpot's interpreter prints for each.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rung_generator::{HARNESS, Program};
use rung_java_home::Jdk;
use tempfile::TempDir;

use crate::Result;
use crate::process::{self, Outcome};

const REFERENCE_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct Case {
    pub package: String,
    pub program: Program,
}

impl Case {
    pub fn generate(seed: u64) -> Self {
        Self { package: format!("p{seed}"), program: Program::generate(seed) }
    }
}

pub struct Batch {
    pub cases: Vec<Case>,
    pub(crate) expected: Vec<String>,
    folder: TempDir,
}

impl Batch {
    /// Fails if `javac` or HotSpot refuses a program, which is a fault in the generator.
    pub fn prepare(jdk: &Jdk, cases: Vec<Case>) -> Result<Self> {
        let mut batch = Self { cases, expected: Vec::new(), folder: tempfile::tempdir()? };
        Self::write(jdk, &batch.cases, batch.folder())?;
        let mut java = Command::new(jdk.tool("java"));
        java.args(["-Xint", "-XX:+UseSerialGC", "-Xss256k"]);
        for (outcome, case) in
            process::run(&mut java, batch.folder(), &batch.cases, REFERENCE_PATIENCE)?.into_iter().zip(&batch.cases)
        {
            match outcome {
                Outcome::Printed(text) => batch.expected.push(text),
                Outcome::Failed(fault) => return Err(format!("HotSpot cannot run {}: {fault}", case.package).into()),
            }
        }
        Ok(batch)
    }

    /// Writes the sources, and beside them the class files of the programs and the driver.
    pub fn write(jdk: &Jdk, cases: &[Case], folder: &Path) -> Result<()> {
        let mut javac = Command::new(jdk.tool("javac"));
        javac.current_dir(folder).args(["-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-J-Xms256m"]);
        javac.args(["-nowarn", "-proc:none", "-XDstringConcat=inline"]);
        fs::create_dir_all(folder.join("harness"))?;
        for (path, source) in HARNESS {
            fs::write(folder.join(path), source)?;
            javac.arg(path);
        }
        for Case { package, program } in cases {
            let main = Path::new(package).join("Main");
            fs::create_dir_all(folder.join(package))?;
            let source = match program.class_file(package) {
                Some(bytes) => {
                    fs::write(folder.join(main.with_extension("class")), bytes)?;
                    main.with_extension("txt")
                }
                None => {
                    javac.arg(main.with_extension("java"));
                    main.with_extension("java")
                }
            };
            fs::write(folder.join(source), program.source(package))?;
        }
        let output = javac.output().map_err(|error| format!("cannot run javac: {error}"))?;
        match output.status.success() {
            true => Ok(()),
            false => Err(format!("javac refuses a program:\n{}", String::from_utf8_lossy(&output.stderr)).into()),
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }
}
