//! Child processes that leave nothing behind. All of the engine's code for Unix alone is here.
//!
//! Programs run in a [`Scratch`] folder and in one process group. The group and the folder go when
//! the scratch is dropped, and also when dagscope dies without dropping anything.

use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use dagscope_trace::Monitor;
use dagscope_trace::files::MAX_TEXT_BYTES;
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setrlimit};
use tempfile::TempDir;

/// Waits for its input to close, which happens however dagscope ends, and then cleans up. It is
/// the only text that a shell ever reads; the folder comes as an argument.
const SWEEPER: &str = r#"trap '' TERM; read _; kill -TERM 0; rm -rf -- "$1"; kill -KILL 0"#;

/// The longest that a caller goes without a chance to look at the clock and at its monitor.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Of a longer output, the middle is left out.
const MAX_KEPT_BYTES: usize = 2 << 20;

/// A temporary folder, and the processes that run in it.
pub(super) struct Scratch {
    sweeper: Child,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("dagscope-").tempdir()?;
        let sweeper = Command::new("/bin/sh")
            .args(["-c", SWEEPER, "dagscope-sweeper"])
            .arg(folder.path())
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { sweeper, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Starts a program with no input and at most `memory_mib` of memory: here, unless the command
    /// has a folder of its own.
    pub fn spawn(&self, command: &mut Command, memory_mib: Option<u64>) -> io::Result<Process> {
        if command.get_current_dir().is_none() {
            command.current_dir(self.path());
        }
        command
            .env("TMPDIR", self.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(self.group().as_raw_nonzero().get());
        if let Some(mib) = memory_mib {
            set_limits(command, mib.saturating_mul(1 << 20));
        }
        let mut child = command.spawn()?;
        // Bounded, so that a program that writes faster than we read is made to wait.
        let (sender, chunks) = sync_channel(16);
        forward(child.stdout.take(), Poll::Stdout, sender.clone());
        forward(child.stderr.take(), Poll::Stderr, sender);
        Ok(Process { child, chunks })
    }

    /// Runs a helper program to its end with at most `memory_mib`, and returns all that it printed.
    pub fn output(
        &self,
        command: &mut Command,
        timeout: Duration,
        memory_mib: Option<u64>,
        monitor: &Monitor,
    ) -> io::Result<Captured> {
        let mut process = self.spawn(command, memory_mib)?;
        let start = Instant::now();
        let (mut stdout, mut stderr) = (Vec::new(), BoundedOutput::default());
        loop {
            match process.poll()? {
                Poll::Stdout(bytes) => stdout.extend(bytes),
                Poll::Stderr(bytes) => stderr.push(&bytes),
                Poll::Quiet => {}
                Poll::Exited(status) => {
                    let stdout = String::from_utf8_lossy(&stdout).into_owned();
                    return Ok(Captured { status, stdout, stderr: stderr.text() });
                }
            }
            if monitor.is_cancelled() {
                return Err(io::Error::other("cancelled"));
            } else if start.elapsed() > timeout {
                return Err(io::Error::other(format!("no answer in {} s", timeout.as_secs())));
            } else if stdout.len() as u64 > MAX_TEXT_BYTES {
                return Err(io::Error::other("it prints without end"));
            }
        }
    }

    /// Asks every program here to end, which lets the probe say where llc is.
    pub fn terminate(&self) {
        let _ = kill_process_group(self.group(), Signal::TERM);
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.sweeper)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // The sweeper has not been waited for, so the group's number cannot be anyone else's.
        let _ = kill_process_group(self.group(), Signal::KILL);
        let _ = self.sweeper.wait();
    }
}

/// Limits the heap rather than the address space, since a debug build maps gigabytes of its own
/// code. Core files are turned off, as crashes are expected, and no file may fill the disk.
#[allow(unsafe_code, reason = "only the child can set its limits before it runs")]
fn set_limits(command: &mut Command, bytes: u64) {
    let set = move || {
        let limits =
            [(Resource::Data, bytes), (Resource::Core, 0), (Resource::Fsize, MAX_TEXT_BYTES)];
        for (resource, limit) in limits {
            // This fails only when a stricter limit already holds.
            let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(set) };
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Poll,
    sender: SyncSender<Poll>,
) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) if sender.send(wrap(buffer[..length].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    });
}

/// A running program. It is killed when dropped.
pub(super) struct Process {
    child: Child,
    chunks: Receiver<Poll>,
}

/// What a program did next.
pub(super) enum Poll {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// Nothing, for a short while.
    Quiet,
    /// It has ended, and all of its output has been handed over.
    Exited(ExitStatus),
}

impl Process {
    pub fn poll(&mut self) -> io::Result<Poll> {
        match self.chunks.recv_timeout(POLL_INTERVAL) {
            Ok(chunk) => Ok(chunk),
            Err(RecvTimeoutError::Timeout) => Ok(Poll::Quiet),
            Err(RecvTimeoutError::Disconnected) => Ok(match self.child.try_wait()? {
                Some(status) => Poll::Exited(status),
                None => {
                    std::thread::sleep(Duration::from_micros(200));
                    Poll::Quiet
                }
            }),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What a helper program printed.
pub(super) struct Captured {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Captured {
    pub fn succeeded(&self) -> bool {
        self.status.success()
    }
}

/// The beginning and the end of a stream, in bounded memory.
#[derive(Default)]
pub(super) struct BoundedOutput {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl BoundedOutput {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 2 * MAX_KEPT_BYTES {
            self.bytes.drain(MAX_KEPT_BYTES / 2..self.bytes.len() - MAX_KEPT_BYTES / 2);
            self.is_cut = true;
        }
    }

    pub fn text(&self) -> String {
        if !self.is_cut {
            return String::from_utf8_lossy(&self.bytes).into_owned();
        }
        let (head, tail) = self.bytes.split_at(MAX_KEPT_BYTES / 2);
        format!("{}\n[…]\n{}", String::from_utf8_lossy(head), String::from_utf8_lossy(tail))
    }
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The name of the signal that ended a program, if one did.
pub(super) fn fatal_signal(status: ExitStatus) -> Option<String> {
    const NAMES: [(Signal, &str); 9] = [
        (Signal::SEGV, "SIGSEGV"),
        (Signal::ABORT, "SIGABRT"),
        (Signal::ILL, "SIGILL"),
        (Signal::TRAP, "SIGTRAP"),
        (Signal::BUS, "SIGBUS"),
        (Signal::FPE, "SIGFPE"),
        (Signal::KILL, "SIGKILL"),
        (Signal::TERM, "SIGTERM"),
        (Signal::XFSZ, "SIGXFSZ (its output is too large)"),
    ];
    let number = status.signal()?;
    let known = NAMES.iter().find(|(signal, _)| signal.as_raw() == number);
    Some(known.map_or_else(|| format!("signal {number}"), |(_, name)| (*name).to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sweeper_cleans_up_when_its_owner_vanishes() {
        let mut scratch = Scratch::new().unwrap();
        std::fs::write(scratch.path().join("left-over"), "text").unwrap();
        let mut sleeper = scratch.spawn(Command::new("sleep").arg("100"), None).unwrap();
        // This is all that the sweeper sees of dagscope's death.
        drop(scratch.sweeper.stdin.take());
        assert!(fatal_signal(sleeper.child.wait().unwrap()).is_some());
        let start = Instant::now();
        while scratch.path().exists() {
            assert!(start.elapsed().as_secs() < 30, "the folder is still there");
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    #[test]
    fn a_helper_that_never_answers_is_given_up() {
        let scratch = Scratch::new().unwrap();
        let mut sleep = Command::new("sleep");
        let result = scratch.output(sleep.arg("100"), Duration::ZERO, None, &Monitor::default());
        assert!(result.is_err_and(|error| error.to_string().contains("no answer")));
    }

    #[test]
    fn a_flood_keeps_its_beginning_and_its_end() {
        let mut kept = BoundedOutput::default();
        kept.push(b"first");
        (0..200).for_each(|_| kept.push(&[b'.'; 1 << 16]));
        kept.push(b"last");
        let text = kept.text();
        assert!(text.starts_with("first") && text.ends_with("last"));
        assert!(text.len() < 3 * MAX_KEPT_BYTES);
    }
}
