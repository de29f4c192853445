fn main() -> std::process::ExitCode {
    flakeward::cli::main()
}
