//! What to run, and the system properties through which the class library learns of the launcher's options.

use std::ffi::OsString;
use std::path::Path;

use rung_jdk::Main;

use crate::args::{CommandLine, Flags, Target};
use crate::error::{Error, Result};

const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.Main";

#[derive(Debug)]
pub struct Launch {
    /// `None` if the options ask only for reports.
    pub main: Option<Main>,
    pub args: Vec<OsString>,
    /// Of two with the same name, the later counts.
    pub properties: Vec<(String, String)>,
    pub vm_arguments: Vec<String>,
}

impl Launch {
    pub fn new(command_line: &CommandLine, java_home: &Path, mut class_path_variable: Option<String>) -> Result<Self> {
        let flags = &command_line.flags;
        let mut args = command_line.program_args.clone();
        let mut vm_arguments = command_line.vm_arguments.clone();
        let mut root_modules = flags.add_modules.clone();
        let mut properties = Properties::default();
        properties.set("java.home", java_home.to_string_lossy());
        if flags.only_reports() {
            properties.set_from_flags(flags);
            properties.set_module_options(flags, &root_modules);
            return Ok(Self { main: None, args, properties: properties.0, vm_arguments });
        }
        let main = match command_line.target.clone() {
            None => {
                let remedy = "Name a main class, -jar FILE, -m MODULE or File.java. vm-cli --help shows examples.";
                return Err(Error::new("no program to run", remedy));
            }
            Some(Target::ClassOrSource(file)) if flags.source.is_some() || file.ends_with(".java") => {
                require_file("source", &file)?;
                args.insert(0, file.into());
                root_modules.push("ALL-DEFAULT".to_owned());
                // The source launcher hands the module options among these to the compiler.
                vm_arguments.push("--add-modules=ALL-DEFAULT".to_owned());
                Main::Module(SOURCE_LAUNCHER.to_owned())
            }
            Some(_) if flags.source.is_some() => {
                return Err(Error::new("--source cannot be used with -jar or -m", "Give it a source file."));
            }
            Some(Target::ClassOrSource(class)) => Main::Class(class),
            Some(Target::Jar(jar)) => Main::Jar(require_file("jar", &jar).map(|()| jar)?),
            Some(Target::Module(module)) => Main::Module(module),
            Some(Target::Tool(name)) => {
                // To a tool the class path is input, not the place of its own classes.
                properties.set_some("env.class.path", class_path_variable.take().as_deref().map(expand_wildcards));
                properties.set("application.home", java_home.to_string_lossy());
                expand_class_path_arguments(&mut args);
                root_modules.push("ALL-DEFAULT".to_owned());
                Main::Module(crate::tools::main_class(&name)?.to_owned())
            }
        };

        let (Main::Class(name) | Main::Jar(name) | Main::Module(name)) = &main;
        let command = args.iter().fold(name.clone(), |command, arg| command + " " + &arg.to_string_lossy());
        let is_source = matches!(&main, Main::Module(module) if module == SOURCE_LAUNCHER);
        // As in `java`, a module or a file run with `--source` has no class path unless one is given.
        let has_default = matches!(main, Main::Class(_)) || (is_source && flags.source.is_none());
        let default_class_path = if has_default { "." } else { "" };
        properties
            .set("java.class.path", expand_wildcards(class_path_variable.as_deref().unwrap_or(default_class_path)));
        properties.set_from_flags(flags);
        match &main {
            Main::Class(_) => {}
            Main::Module(_) if is_source => {}
            Main::Jar(jar) => properties.set("java.class.path", jar),
            Main::Module(module) => properties.set_some("jdk.module.main", module.split('/').next()),
        }
        properties.set("sun.java.command", command);
        properties.set("sun.java.launcher", "SUN_STANDARD");
        properties.set_some("jdk.internal.javac.source", flags.source.as_ref());
        properties.set_some("sun.nio.MaxDirectMemorySize", flags.max_direct_memory.map(|bytes| bytes.to_string()));
        properties.set_module_options(flags, &root_modules);
        Ok(Self { main: Some(main), args, properties: properties.0, vm_arguments })
    }
}

fn require_file(kind: &str, path: &str) -> Result<()> {
    let problem = match std::fs::metadata(path) {
        Ok(metadata) if !metadata.is_dir() => return Ok(()),
        Ok(_) => "it is a folder".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::new(format!("cannot open the {kind} file '{path}': {problem}"), "Check the path."))
}

#[derive(Default)]
struct Properties(Vec<(String, String)>);

impl Properties {
    fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.retain(|(known, _)| known != name);
        self.0.push((name.to_owned(), value.into()));
    }

    fn set_some(&mut self, name: &str, value: Option<impl Into<String>>) {
        if let Some(value) = value {
            self.set(name, value);
        }
    }

    fn set_from_flags(&mut self, flags: &Flags) {
        for property in &flags.properties {
            let (name, value) = property.split_once('=').unwrap_or((property, ""));
            self.set(name, value);
        }
        self.set_some("java.class.path", flags.class_path.as_deref().map(expand_wildcards));
    }

    fn set_module_options(&mut self, flags: &Flags, root_modules: &[String]) {
        self.set_some("jdk.module.path", flags.module_path.as_ref());
        self.set_some("jdk.module.upgrade.path", flags.upgrade_module_path.as_ref());
        self.set_some("jdk.module.limitmods", flags.limit_modules.as_ref());
        self.set_some("jdk.module.showModuleResolution", flags.show_module_resolution.then_some("true"));
        self.set_some("jdk.module.validation", flags.validate_modules.then_some("true"));
        for (name, values) in [
            ("addmods", root_modules),
            ("addreads", &flags.add_reads),
            ("addexports", &flags.add_exports),
            ("addopens", &flags.add_opens),
            ("patch", &flags.patch_module),
            ("enable.native.access", &flags.enable_native_access),
        ] {
            for (index, value) in values.iter().enumerate() {
                self.set(&format!("jdk.module.{name}.{index}"), value);
            }
        }
    }
}

fn expand_class_path_arguments(args: &mut [OsString]) {
    let mut is_path = false;
    for arg in args {
        let Some(text) = arg.to_str() else { continue };
        if std::mem::replace(&mut is_path, ["-cp", "-classpath", "--class-path"].contains(&text)) {
            *arg = expand_wildcards(text).into();
        } else if let Some(path) = text.strip_prefix("--class-path=") {
            *arg = format!("--class-path={}", expand_wildcards(path)).into();
        }
    }
}

/// Replaces each `DIR/*` by the jars in that folder, sorted so that the order is the same on every machine.
fn expand_wildcards(class_path: &str) -> String {
    let expand = |entry: &str| {
        let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
        let names =
            Path::new(".").join(folder).read_dir().ok()?.filter_map(|file| file.ok()?.file_name().into_string().ok());
        let is_jar = |name: &String| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':');
        let mut jars: Vec<String> = names.filter(is_jar).map(|name| format!("{folder}{name}")).collect();
        jars.sort();
        (!jars.is_empty()).then(|| jars.join(":"))
    };
    class_path.split(':').map(|entry| expand(entry).unwrap_or_else(|| entry.to_owned())).collect::<Vec<_>>().join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(line: &str, class_path_variable: Option<&str>) -> Launch {
        let command_line = crate::args::parse(line.split(' ').map(OsString::from).collect(), |_| None).unwrap();
        Launch::new(&command_line, Path::new("/jdk"), class_path_variable.map(str::to_owned)).unwrap()
    }

    fn property<'a>(program: &'a Launch, name: &str) -> &'a str {
        &program.properties.iter().find(|(known, _)| known == name).unwrap().1
    }

    #[test]
    fn the_class_path_comes_from_the_jar_then_the_option_then_the_variable() {
        for (line, variable, expected) in [
            ("Main", None, "."),
            ("-m a", None, ""),
            ("Main", Some("v"), "v"),
            ("-Djava.class.path=d Main", Some("v"), "d"),
            ("-cp o Main", Some("v"), "o"),
            ("-cp o -jar Cargo.toml", Some("v"), "Cargo.toml"),
        ] {
            assert_eq!(property(&program(line, variable), "java.class.path"), expected, "{line}");
        }
    }

    #[test]
    fn a_wildcard_takes_only_jars() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["b.jar", "a.JAR", "c.zip"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let lib = folder.path().display();
        assert_eq!(expand_wildcards(&format!("x::{lib}/*:none/*")), format!("x::{lib}/a.JAR:{lib}/b.jar:none/*"));
    }

    #[test]
    fn a_source_file_goes_to_the_compilers_launcher() {
        let program = program("--add-modules java.sql --source 17 Cargo.toml x", None);
        assert_eq!(program.main, Some(Main::Module(SOURCE_LAUNCHER.to_owned())));
        assert_eq!(program.args, ["Cargo.toml", "x"]);
        assert_eq!(property(&program, "jdk.internal.javac.source"), "17");
        assert_eq!(property(&program, "jdk.module.addmods.1"), "ALL-DEFAULT");
    }
}
