fn main() -> std::process::ExitCode {
    askbook::run_command_line()
}
