fn main() -> std::process::ExitCode {
    dagscope::cli::main()
}
