//! The `tickgate` command.

#[global_allocator]
static HEAP: tickgate_linux::ExitWhenFull = tickgate_linux::ExitWhenFull {
    message: "tickgate: out of memory: raise the limit (`ulimit -v` or `-d`), or ask for less\n",
    code: 2,
};

fn main() -> std::process::ExitCode {
    tickgate::main(std::env::args_os().collect()).into()
}
