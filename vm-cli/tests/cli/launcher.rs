//! The same words give the same stdout and status as they do with `java`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::support::{JDK, compile, isolated, run, run_logged, rung};
use crate::{CLASSES, SOURCES};

/// A working folder with classes, jars, a module, sources and argument files.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = compile(&[SOURCES.join("Ending.java")], "launcher");
    let write = |name: &str, bytes: &[u8]| {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    };
    let tool = |name: &str, args: &[&str]| {
        let outcome = run(isolated(JDK.tool(name)).current_dir(&folder).args(args));
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
    };
    write("café classes/Echo.class", &fs::read(CLASSES.join("Echo.class")).unwrap());
    write("lib/notes.txt", b"");
    write("manifest", b"Main-Class: Echo\nClass-Path: lib/echo.jar\nAdd-Opens: java.base/java.lang\n");
    tool("jar", &["cf", "lib/echo.jar", "-C", "café classes", "Echo.class"]);
    tool("jar", &["cf", "lib/ending.jar", "Ending.class"]);
    tool("jar", &["cfm", "app.jar", "manifest"]);

    let echo = fs::read_to_string(SOURCES.join("Echo.java")).unwrap();
    write("src/Echo.java", echo.as_bytes());
    write("script", format!("#!/usr/bin/java --source 17\n{echo}").as_bytes());
    write("Broken.java", b"class Broken { int x = ; }");
    write("tool/module-info.java", b"module tool {}");
    write("tool/Echo.java", format!("package tool; {echo}").as_bytes());
    tool("javac", &["-d", "modules/tool", "tool/module-info.java", "tool/Echo.java"]);

    let preview = "class Preview { public static void main(String[] a) { switch (a) { default -> System.exit(5); } } }";
    write("Preview.java", preview.as_bytes());
    tool("javac", &["--enable-preview", "--release", "17", "Preview.java"]);

    write("options", "# a comment\r\n-cp 'café classes'\r\n\"-Da=one \\\r\n    two\\tthree\"\r\n".as_bytes());
    write("whole", b"-cp lib/echo.jar Echo first \"\" @second\n");
    folder
});

#[track_caller]
fn assert_like_java_with(variables: &[(&str, &str)], args: &[&str], status: i32) {
    let folder: &Path = &FOLDER;
    let theirs = run(isolated(JDK.tool("java")).current_dir(folder).envs(variables.to_vec()).args(args));
    assert_eq!(theirs.status, Some(status), "java {args:?}: {theirs:?}");
    let (ours, _) = run_logged(|rung| rung.current_dir(folder).envs(variables.to_vec()).args(args));
    assert_eq!((ours.status, &ours.stdout), (theirs.status, &theirs.stdout), "{args:?}: {}", ours.stderr);
}

#[track_caller]
fn assert_like_java(line: &str, status: i32) {
    assert_like_java_with(&[], &line.split(' ').collect::<Vec<_>>(), status);
}

#[test]
fn arguments_and_properties() {
    let args = ["-Da=x=é y", "-Db", "--class-path=café classes", "Echo", "", "a b", "naïve", "-version", "@options"];
    assert_like_java_with(&[], &args, 0);
    assert_like_java("-Da=1 -Da=2 -Xmx32M -Xms8m -Xss2048K -server -XX:+UseSerialGC -classpath lib/echo.jar Echo", 0);
}

#[test]
fn class_paths() {
    assert_like_java("-cp lib/*:nowhere Echo", 0);
    assert_like_java("Ending return", 0);
    assert_like_java_with(&[("CLASSPATH", "lib/*")], &["Echo"], 0);
    assert_like_java_with(&[("CLASSPATH", "lib/*")], &["-cp", ".", "Echo"], 1);
}

#[test]
fn jars() {
    assert_like_java("-cp ignored -jar -Da=1 app.jar x", 0);
    for bad in ["lib/echo.jar", "manifest", "nowhere.jar"] {
        assert_like_java(&format!("-jar {bad}"), 1);
    }
}

#[test]
fn reports_and_dry_runs() {
    assert_like_java("-p modules --list-modules", 0);
    assert_like_java("-d java.logging", 0);
    assert_like_java("--describe-module nowhere", 1);
    assert_like_java("-p modules --validate-modules", 0);
    assert_like_java("--dry-run -cp lib/* Echo", 0);
    assert_like_java("--dry-run Nowhere", 1);
    assert_like_java("-XshowSettings:properties -cp lib/* Echo", 0);
}

#[test]
fn modules() {
    assert_like_java("-p modules --add-opens java.base/java.lang=tool -m tool/tool.Echo x", 0);
    assert_like_java("--add-opens=java.base/java.lang=ALL-UNNAMED -cp lib/* Echo", 0);
    assert_like_java("-p modules -m tool/tool.Nowhere", 1);
}

#[test]
fn source_files() {
    assert_like_java("-ea src/Echo.java x", 0);
    assert_like_java("--source 17 script x", 0);
    assert_like_java("Broken.java", 1);
}

#[test]
fn preview_features() {
    assert_like_java("--enable-preview Preview", 5);
    assert_like_java("Preview", 1);
}

#[test]
fn assertions() {
    for switches in ["-ea", "-ea -da:Echo", "-da:Echo -ea:...", "-esa", "-ea:java.util...", "-esa -ea -dsa"] {
        assert_like_java(&format!("{switches} -cp lib/* Echo"), 0);
    }
}

#[test]
fn argument_files() {
    assert_like_java("@options Echo", 0);
    assert_like_java("@whole third", 0);
    assert_like_java("@nowhere Echo", 1);
    assert_like_java("--disable-@files @whole", 1);
}

#[test]
fn option_variables() {
    let variables = [("JAVA_TOOL_OPTIONS", "-Da=tool -Db='tool b'"), ("JDK_JAVA_OPTIONS", "@options -ea")];
    assert_like_java_with(&variables, &["Echo"], 0);
    assert_like_java_with(&variables, &["-Da=line", "-da", "Echo"], 0);
    assert_like_java_with(&[("JDK_JAVA_OPTIONS", "-jar app.jar")], &["Ending", "return"], 1);
}

#[test]
fn exit_statuses() {
    for (line, status) in [("Ending exit", 7), ("Ending halt", 9), ("Ending throw", 1), ("-Xmx1q Ending", 1)] {
        assert_like_java(line, status);
    }
}

#[test]
fn the_version_starts_as_javas_does() {
    for option in ["-version", "--version"] {
        let [ours, theirs] = [rung(), isolated(JDK.tool("java"))].map(|mut command| run(command.arg(option)));
        assert_eq!(ours.status, Some(0));
        for (ours, theirs) in [(&ours.stdout, &theirs.stdout), (&ours.stderr, &theirs.stderr)] {
            // Vendors add a word such as "LTS".
            let [ours, theirs] = [ours, theirs].map(|text| text.split_whitespace().take(3).collect::<Vec<_>>());
            assert_eq!(ours, theirs);
        }
    }
}

#[test]
fn the_manual_has_every_option_of_the_help() {
    let help = run(rung().arg("--help"));
    assert_eq!(help.status, Some(0));
    assert!(help.stdout.contains("Examples:"));
    let manual = include_str!("../../../docs/command-line.md");
    for option in help.stdout.split([' ', ',', ';', '\n']).filter(|word| word.starts_with("--")) {
        assert!(manual.contains(option), "docs/command-line.md lacks {option}");
    }
}
