//! A person at a terminal, which util-linux's `script` provides.

use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::world::World;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    script: Child,
    printed: Receiver<Vec<u8>>,
    shown: Vec<u8>,
    /// How much of `shown` has been waited for.
    seen: usize,
}

impl World {
    /// Runs a line of shell on a terminal of this many columns and rows.
    pub fn terminal(&self, (columns, rows): (u16, u16), line: &str) -> Terminal {
        let line = format!("/bin/stty cols {columns} rows {rows}; {line}");
        let mut script = self.command("env TERM=xterm /usr/bin/script -qec");
        script.args([&*line, "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut script = script.spawn().unwrap();
        let (mut screen, (sender, printed)) = (script.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Terminal { script, printed, shown: Vec::new(), seen: 0 }
    }
}

impl Terminal {
    /// Waits for `text` to appear, then types `keys`.
    #[track_caller]
    pub fn on(mut self, text: &str, keys: &str) -> Self {
        while memchr::memmem::find(&self.shown[self.seen..], text.as_bytes()).is_none() {
            assert!(self.read(), "it ended without {text:?}:\n{}", self.text());
        }
        self.seen = self.shown.len();
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    /// All that it showed, once it has ended with `code`.
    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        while self.read() {}
        assert_eq!(self.script.wait().unwrap().code(), Some(code), "{}", self.text());
        self.text()
    }

    /// False once it has ended.
    #[track_caller]
    fn read(&mut self) -> bool {
        let printed = self.printed.recv_timeout(PATIENCE);
        assert_ne!(printed, Err(RecvTimeoutError::Timeout), "it is stuck at:\n{}", self.text());
        printed.map(|bytes| self.shown.extend(bytes)).is_ok()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.shown).replace("\r\n", "\n")
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}
