//! The command line of Rung.

fn main() -> std::process::ExitCode {
    eprintln!("vm-cli: the launcher is not built yet");
    std::process::ExitCode::FAILURE
}
