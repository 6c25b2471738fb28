//! A task's output: masked, capped, written to its log file and shown as it comes, all in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::files::create_parent;
use crate::language::sensitive::Masker;

/// A log keeps this much of the start of the output, and this much of its end.
const HEAD_BYTES: usize = 64 << 20;
const TAIL_BYTES: usize = 1 << 20;
/// The terminal is shown this much.
const ECHO_BYTES: usize = 1 << 20;
/// How much is read at once, and how long a line may get before it is passed on in parts.
pub(super) const CHUNK_BYTES: usize = 64 << 10;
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Audience {
    LogAndTerminal,
    LogOnly,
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

    pub fn push(&mut self, bytes: &[u8]) {
        self.pending.extend(bytes);
        if let Some(end) = self.end_of_ready_bytes() {
            let ready = self.take_pending(end);
            self.emit(ready);
        }
        // A progress bar shows in the log as it moves. The terminal gets its last form, with the line's end.
        if let Some(end) = self.start_of_last_redraw() {
            let redrawn = self.take_pending(end);
            self.record(redrawn, Audience::LogOnly);
        }
    }

    fn take_pending(&mut self, end: usize) -> Vec<u8> {
        let rest = self.pending.split_off(end);
        std::mem::replace(&mut self.pending, rest)
    }

    /// The last `\r` that has text after it, and that can be in no secret.
    fn start_of_last_redraw(&self) -> Option<usize> {
        if self.pending.starts_with(QUIET_MARK.as_bytes()) {
            return None;
        }
        let settled = self.pending.len().checked_sub(self.masker.longest().max(1))?;
        let start = memchr::memrchr(b'\r', &self.pending[..settled]).filter(|&start| start > 0)?;
        let is_in_secret = self.masker.places(&self.pending).any(|place| place.contains(&start));
        if is_in_secret || self.pending[start + 1] == b'\r' { None } else { Some(start) }
    }

    /// How much of `pending` can be masked by itself: its whole lines, or most of a very long one.
    fn end_of_ready_bytes(&self) -> Option<usize> {
        if let Some(last_line_end) = memchr::memrchr(b'\n', &self.pending) {
            return Some(last_line_end + 1);
        }
        let longest_secret = self.masker.longest();
        if self.pending.len() <= CHUNK_BYTES + longest_secret {
            return None;
        }
        let end = self.pending.len() - longest_secret;
        match self.masker.places(&self.pending).find(|place| place.contains(&end)) {
            Some(cut_secret) => Some(cut_secret.start),
            None => Some(end),
        }
    }

    fn emit(&mut self, bytes: Vec<u8>) {
        if memmem::find(&bytes, QUIET_MARK.as_bytes()).is_none() {
            self.record(bytes, Audience::LogAndTerminal);
            return;
        }
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            match line.strip_prefix(QUIET_MARK.as_bytes()) {
                Some(quiet) => self.record(quiet.into(), Audience::LogOnly),
                None => self.record(line.into(), Audience::LogAndTerminal),
            }
        }
    }

    fn record(&mut self, mut bytes: Vec<u8>, audience: Audience) {
        self.masker.mask_bytes(&mut bytes);
        let before = self.total;
        self.total += bytes.len();
        if audience == Audience::LogAndTerminal && before < ECHO_BYTES {
            self.show(&bytes);
        }
        if before < HEAD_BYTES {
            self.write(&bytes);
        } else {
            self.tail.extend(&bytes);
            let excess = self.tail.len().saturating_sub(TAIL_BYTES);
            self.tail.drain(..excess);
        }
    }

    fn show(&self, bytes: &[u8]) {
        let Some(echo) = &self.echo else { return };
        echo(&self.label, &String::from_utf8_lossy(bytes));
        if self.total >= ECHO_BYTES {
            echo(&self.label, "(further output is only in `bundle runs logs`)");
        }
    }

    /// After a failure the output is still read, so that the task is not blocked.
    fn write(&mut self, bytes: &[u8]) {
        if let Ok(file) = self.file.get_or_insert_with(|| open_to_append(&self.path))
            && let Err(error) = file.write_all(bytes)
        {
            self.file = Some(Err(error));
        }
    }

    /// An error says that some of the output could not be stored.
    pub fn finish(mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            let mut last_line = std::mem::take(&mut self.pending);
            last_line.push(b'\n');
            self.emit(last_line);
        }
        if !self.tail.is_empty() {
            let mebibytes = self.total >> 20;
            let notice = format!("\n[output cut: {mebibytes} MiB in all; its end follows]\n");
            self.write(notice.as_bytes());
            let tail = Vec::from(std::mem::take(&mut self.tail));
            self.write(&tail);
        }
        match self.file {
            Some(Err(error)) => Err(error),
            Some(Ok(_)) | None => Ok(()),
        }
    }
}

fn open_to_append(path: &Path) -> io::Result<File> {
    create_parent(path)?;
    File::options().create(true).append(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::sensitive::{MASK, Secret};

    #[test]
    fn a_progress_bar_is_stored_before_its_line_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut log = Log::new(path.clone(), String::new(), None, Masker::new(Vec::new()));
        log.push(b"start\n\r1%\r2%\r3%");
        assert_eq!(std::fs::read_to_string(path).unwrap(), "start\n\r1%\r2%");
    }

    #[test]
    fn a_secret_is_masked_wherever_the_reads_fall() {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("{}hunter2{}", "x".repeat(CHUNK_BYTES - 9), "hunter2 ".repeat(20_000));
        for size in [1_000, 4_099, CHUNK_BYTES] {
            let path = folder.path().join(size.to_string());
            let masker = Masker::new(vec![Secret::unnamed("hunter2".into())]);
            let mut log = Log::new(path.clone(), String::new(), None, masker);
            for chunk in text.as_bytes().chunks(size) {
                log.push(chunk);
            }
            log.finish().unwrap();
            assert!(
                std::fs::read_to_string(path).unwrap() == text.replace("hunter2", MASK) + "\n",
                "reads of {size}"
            );
        }
    }
}
