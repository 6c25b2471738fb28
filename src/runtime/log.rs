//! A task's output: masked, capped, written to its log file and shown as it comes, all in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use memchr::memmem;
use rustix::event::{PollFd, PollFlags, poll};

use crate::language::sensitive::Masker;

/// A log keeps this much of the start of the output, and this much of its end.
const HEAD_BYTES: usize = 64 << 20;
const TAIL_BYTES: usize = 1 << 20;
const ECHO_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 64 << 10;
/// Starts a line that is for the log and not for the terminal. `failures.py` writes it too.
pub(super) const QUIET_MARK: &str = "\u{1e}\u{1f}";

/// Takes a task's label and whole lines of its output.
pub type Echo = Arc<dyn Fn(&str, &str) + Send + Sync>;

pub(super) struct Log {
    path: PathBuf,
    label: String,
    echo: Option<Echo>,
    masker: Masker,
    /// Opened on the first output, since many tasks have none.
    file: Option<io::Result<File>>,
    /// What has been read and may end in the first half of a line or a secret.
    pending: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

/// A pipe whose other end a thread copies to a log.
pub(super) struct Capture {
    pub writer: PipeWriter,
    done: PipeWriter,
    reader: JoinHandle<io::Result<()>>,
}

impl Log {
    pub fn new(path: PathBuf, label: String, echo: Option<Echo>, masker: Masker) -> Log {
        Log {
            path,
            label,
            echo,
            masker,
            file: None,
            pending: Vec::new(),
            tail: VecDeque::new(),
            total: 0,
        }
    }

    pub fn capture(self) -> io::Result<Capture> {
        let ((output, writer), (told, done)) = (io::pipe()?, io::pipe()?);
        let reader = std::thread::Builder::new().spawn(move || self.copy(output, &told))?;
        Ok(Capture { writer, done, reader })
    }

    /// A process that the task left behind may hold the pipe open, so the end is told rather than awaited.
    fn copy(mut self, mut output: PipeReader, told: &PipeReader) -> io::Result<()> {
        let (mut chunk, mut last_reads) = (Vec::new(), 32);
        loop {
            let mut sources =
                [PollFd::new(&output, PollFlags::IN), PollFd::new(told, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
            let [ready, ending] = sources.map(|source| source.revents());
            last_reads -= usize::from(!ending.is_empty());
            if !ready.contains(PollFlags::IN) || last_reads == 0 {
                return self.finish();
            }
            chunk.resize(CHUNK_BYTES, 0);
            match output.read(&mut chunk)? {
                0 => return self.finish(),
                length => self.push(&chunk[..length]),
            }
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.pending.extend(bytes);
        let longest = self.masker.longest();
        let mut end = match memchr::memrchr(b'\n', &self.pending) {
            Some(at) => at + 1,
            None if self.pending.len() > CHUNK_BYTES + longest => self.pending.len() - longest,
            None => return,
        };
        if self.pending[end - 1] != b'\n' {
            let cut_secret = self.masker.places(&self.pending).find(|it| it.contains(&end));
            end = cut_secret.map_or(end, |place| place.start);
        }
        let rest = self.pending.split_off(end);
        let whole = std::mem::replace(&mut self.pending, rest);
        self.emit(whole);
    }

    fn emit(&mut self, bytes: Vec<u8>) {
        if memmem::find(&bytes, QUIET_MARK.as_bytes()).is_none() {
            return self.record(bytes, true);
        }
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            match line.strip_prefix(QUIET_MARK.as_bytes()) {
                Some(quiet) => self.record(quiet.into(), false),
                None => self.record(line.into(), true),
            }
        }
    }

    fn record(&mut self, mut bytes: Vec<u8>, is_shown: bool) {
        self.masker.mask_bytes(&mut bytes);
        let before = self.total;
        self.total += bytes.len();
        if let Some(echo) = self.echo.as_ref().filter(|_| is_shown && before < ECHO_BYTES) {
            echo(&self.label, &String::from_utf8_lossy(&bytes));
            if self.total >= ECHO_BYTES {
                echo(&self.label, "(further output is only in `bundle runs logs`)");
            }
        }
        if before < HEAD_BYTES {
            return self.write(&bytes);
        }
        self.tail.extend(&bytes);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    /// After a failure the output is still read, so that the task is not blocked.
    fn write(&mut self, bytes: &[u8]) {
        let open = || {
            self.path
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| File::options().create(true).append(true).open(&self.path))
        };
        if let Ok(file) = self.file.get_or_insert_with(open)
            && let Err(error) = file.write_all(bytes)
        {
            self.file = Some(Err(error));
        }
    }

    fn finish(mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            let last_line = [&std::mem::take(&mut self.pending)[..], b"\n"].concat();
            self.emit(last_line);
        }
        if !self.tail.is_empty() {
            self.write(
                format!("\n[output cut: {} MiB in all; its end follows]\n", self.total >> 20)
                    .as_bytes(),
            );
            let tail = Vec::from(std::mem::take(&mut self.tail));
            self.write(&tail);
        }
        self.file.transpose().map(drop)
    }
}

impl Capture {
    /// Returns once all that was written is in the log. An error says that some of it could not be stored.
    pub fn finish(self) -> io::Result<()> {
        drop((self.writer, self.done));
        self.reader.join().unwrap_or(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::sensitive::{MASK, Secret};

    #[test]
    fn a_secret_is_masked_wherever_the_reads_fall() {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("{}hunter2{}", "x".repeat(CHUNK_BYTES - 9), "hunter2 ".repeat(20_000));
        for size in [1_000, 4_099, CHUNK_BYTES] {
            let path = folder.path().join(size.to_string());
            let masker = Masker::new(vec![Secret::unnamed("hunter2".into())]);
            let mut log = Log::new(path.clone(), String::new(), None, masker);
            text.as_bytes().chunks(size).for_each(|chunk| log.push(chunk));
            log.finish().unwrap();
            assert!(
                std::fs::read_to_string(path).unwrap() == text.replace("hunter2", MASK) + "\n",
                "reads of {size}"
            );
        }
    }
}
