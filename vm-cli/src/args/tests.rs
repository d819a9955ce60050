use super::*;

fn parse_with(line: &str, variables: &[(&str, &str)]) -> Result<CommandLine> {
    let variable = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, text)| text.into());
    parse(line.split_whitespace().map(OsString::from).collect(), variable)
}

fn parsed(line: &str) -> CommandLine {
    parse_with(line, &[]).unwrap()
}

fn complaint(line: &str) -> String {
    parse_with(line, &[]).unwrap_err().to_string()
}

#[test]
fn the_flags_are_consistent() {
    Flags::command().debug_assert();
}

#[test]
fn java_spellings_mean_the_same_as_rungs() {
    for (java, rung) in [
        ("-Xint", "--tier-stop 0"),
        ("-XX:TieredStopAtLevel=3", "--tier-stop 1"),
        ("-Xint -XX:TieredStopAtLevel=4", ""),
        ("-XX:FreqInlineSize=40", "--inline-threshold 40"),
        ("-XX:-Inline", "--inline-threshold=0"),
        ("-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,a.B::c", "--dont-inline a.B::c"),
        ("-XX:CompileCommand=inline,a/B.c -XX:CompileCommand=inline,a.B,d", "--force-inline a.B::c,a.B::d"),
        ("-XX:CompileCommand=exclude,a/B.c(La/B;)V", "--dont-compile a.B::c(La/B;)V"),
        ("-XX:CompileCommand=print,*.c", "--print-assembly *::c"),
        ("-XX:+PrintCompilation -XX:+PrintInlining -Xbatch", "--print-compilation --print-inlining --sync-compile"),
        ("-cp a -classpath b -p c", "--class-path=b --module-path c"),
        ("-Xmx1g -Xmx64M -Xms8m -XX:ThreadStackSize=512", "--max-heap 64m --initial-heap 8m --stack-size 512k"),
    ] {
        assert_eq!(format!("{:?}", parsed(java).flags), format!("{:?}", parsed(rung).flags), "{java}");
        assert_eq!(parsed(java).notices, [""; 0], "{java}");
    }
}

#[test]
fn options_end_at_the_program() {
    for (line, target) in [
        ("--tier-stop 1 Main", Target::ClassOrSource("Main".into())),
        ("-jar --tier-stop 1 a.jar", Target::Jar("a.jar".into())),
        ("--tier-stop=1 -m a/B", Target::Module("a/B".into())),
        ("--tier-stop=1 --module=a", Target::Module("a".into())),
    ] {
        let command_line = parsed(&format!("{line} -Xint @x --help"));
        assert_eq!(command_line.target, Some(target));
        assert_eq!(command_line.program_args, ["-Xint", "@x", "--help"]);
        assert_eq!(command_line.flags.tier_stop, 1);
    }
}

#[test]
fn unknown_vm_options_share_one_warning() {
    let notices = parsed("-XX:+UseG1GC -server -XX:MaxMetaspaceSize=1g Main").notices;
    assert_eq!(notices, ["warning: Rung ignores -XX:+UseG1GC -XX:MaxMetaspaceSize=1g"]);
}

#[test]
fn the_command_line_wins_over_variables() {
    let variables = [("JDK_JAVA_OPTIONS", "-Da=2 -Xint"), ("JAVA_TOOL_OPTIONS", "-Da='1 1' -Xbatch")];
    let command_line = parse_with("-Da=3 -cp x --tier-stop 1 Main", &variables).unwrap();
    assert_eq!(command_line.flags.properties, ["a=1 1", "a=2", "a=3"]);
    assert_eq!(command_line.flags.tier_stop, 1);
    assert_eq!(command_line.vm_arguments, ["-Da=1 1", "-Xbatch", "-Da=2", "-Xint", "-Da=3", "--tier-stop=1"]);
    let error = parse_with("Main", &[("JDK_JAVA_OPTIONS", "-jar a.jar")]).unwrap_err();
    assert!(error.to_string().contains("JDK_JAVA_OPTIONS names a program"), "{error}");
}

#[test]
fn an_argument_file_reads_the_same_however_it_was_saved() {
    let text = "# options\n-Dname=\"Zoë B\"\nMain first\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("args");
    for bytes in [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16] {
        std::fs::write(&path, bytes).unwrap();
        let command_line = parsed(&format!("@{} @second", path.display()));
        assert_eq!(command_line.flags.properties, ["name=Zoë B"]);
        assert_eq!(command_line.program_args, ["first", "@second"]);
    }
    std::fs::write(&path, b"-Dname=Zo\xeb Main").unwrap();
    assert!(complaint(&format!("@{}", path.display())).contains("is not UTF-8"));
}

#[test]
fn complaints_name_what_was_typed() {
    for (line, expected) in [
        ("-Xmx1g -Xmx12q", "bad value in -Xmx12q: expected a whole number"),
        ("-Xms2g -Xmx1g", "-Xms2g is larger than -Xmx1g"),
        ("--tier-stop 3", "bad value in --tier-stop=3: expected 0"),
        ("-XX:TieredStopAtLevel=5", "from 0 to 4"),
        ("--inline-threshold -1", "bad value in --inline-threshold=-1"),
        ("--stress gc,dept", "bad value in --stress=gc,dept: expected any of compile, deopt, gc"),
        ("--dont-inline a.B.c", "expected pkg.Class::method"),
        ("-XX:CompileCommand=dontinline", "bad value in -XX:CompileCommand=dontinline: expected pkg"),
        ("--print-deopt=yes", "--print-deopt takes no value"),
        ("--print-inlinig", "Did you mean --print-inlining?"),
        ("-print-inlining", "Did you mean --print-inlining?"),
        ("--jit-log --sync-compile Main", "Write --jit-log FILE."),
        ("--jit-log= Main", "--jit-log needs a value"),
        ("-cp", "-cp needs a value"),
        ("-jar", "-jar needs a value"),
        ("-Xfoo", "unknown option -Xfoo"),
        ("-javaagent:a.jar", "does not support Java agents"),
        ("-agentlib:jdwp", "does not support JVMTI"),
        ("-XX:StartFlightRecording=x", "does not support Flight Recorder"),
        ("@/no/such/file", "cannot read the argument file '/no/such/file'"),
    ] {
        assert!(complaint(line).contains(expected), "{line}: {}", complaint(line));
    }
}
