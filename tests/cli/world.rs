//! A sealed place to run kontext: its own home, PATH, git config and repository, and no terminal.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use process_wrap::std::{CommandWrap, ProcessSession};
use serde_json::Value;
use tempfile::TempDir;

/// All that a test finds on its PATH, so that no agent client on the machine can be reached.
const PROGRAMS: &[&str] = &[
    "basename", "cat", "chmod", "cp", "cut", "dirname", "env", "false", "git", "grep", "head",
    "ls", "mkdir", "mv", "printf", "ps", "rm", "sed", "sh", "sleep", "tail", "tee", "touch", "tr",
    "true", "wc",
];

pub struct World {
    _folder: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// A git repository called `shop`, with one commit on `main`.
    pub repo: PathBuf,
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let world =
            Self { _folder: folder, home: root.join("home"), repo: root.join("shop"), root };
        for dir in ["bin", "tmp"] {
            fs::create_dir(world.root.join(dir)).unwrap();
        }
        let path = std::env::var_os("PATH").unwrap();
        for program in PROGRAMS {
            if let Some(found) = std::env::split_paths(&path)
                .map(|dir| dir.join(program))
                .find(|file| file.is_file())
            {
                symlink(found, world.root.join("bin").join(program)).unwrap();
            }
        }
        symlink(env!("CARGO_BIN_EXE_kontext"), world.root.join("bin/kontext")).unwrap();
        world.write(
            world.home.join(".gitconfig"),
            "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n",
        );
        world.write("README.md", "# Shop\n");
        for step in ["init", "add .", "commit -m Start"] {
            world.git(step);
        }
        world
    }

    /// A command line, split as a shell would, to be run in the repository.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(self.root.join("bin").join(&words[0]));
        command.args(&words[1..]).current_dir(&self.repo).env_clear();
        command
            .env("HOME", &self.home)
            .env("PATH", self.root.join("bin"))
            .env("TMPDIR", self.root.join("tmp"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("TZ", "UTC");
        command
    }

    pub fn kontext(&self, args: &str) -> Command {
        self.command(&format!("kontext {args}"))
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.pipe(args, "")
    }

    pub fn pipe(&self, args: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        finish(self.kontext(args), stdin.as_ref())
    }

    pub fn run_with(&self, args: &str, variables: &[(&str, &str)]) -> Outcome {
        let mut command = self.kontext(args);
        command.envs(variables.iter().copied());
        finish(command, b"")
    }

    /// Kills `args` after `delay`. True if it had succeeded by then.
    pub fn cut_short(&self, args: &str, delay: Duration) -> bool {
        let mut child =
            self.kontext(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(delay);
        child.kill().unwrap();
        let is_done = child.wait().unwrap().success();
        // A `git add` that it started runs on.
        eventually(|| !self.repo.join(".git/index.lock").exists());
        is_done
    }

    /// The candidates that wait for review.
    pub fn inbox(&self) -> Vec<Value> {
        self.run("inbox --json").success().json().as_array().unwrap().clone()
    }

    pub fn inbox_titles(&self) -> Vec<String> {
        self.inbox().iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect()
    }

    /// What a script has appended to `~/name`.
    pub fn lines_at_home(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.home.join(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    pub fn commit_all(&self, message: &str) {
        self.git("add -A");
        self.git(&format!("commit -qm '{message}'"));
    }

    /// What git prints; it must succeed.
    pub fn git(&self, args: &str) -> String {
        finish(self.command(&format!("git {args}")), b"").success().stdout.trim_end().to_owned()
    }

    /// A relative path starts at the repository.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    /// Adds to the user's own config file.
    pub fn configure(&self, toml: &str) {
        let path = self.home.join(".config/kontext/config.toml");
        self.write(&path, fs::read_to_string(&path).unwrap_or_default() + toml + "\n");
    }

    /// Puts a shell script on the PATH.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.root.join("bin").join(name);
        // Written by a child: a file that this process holds open while another test forks is "busy".
        let mut tee = self.command("tee");
        tee.arg(&path);
        let _ = fs::remove_file(&path);
        finish(tee, format!("#!/bin/sh\n{script}\n").as_bytes()).success();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// `text` without what differs from run to run, for snapshots.
    pub fn steady(&self, text: &str) -> String {
        let today = jiff::Timestamp::now().strftime("%F").to_string();
        text.replace(self.root.to_str().unwrap(), "<world>").replace(&today, "<today>")
    }
}

/// Runs `command` in a session of its own, where the terminal that started the tests is out of reach.
pub fn finish(mut command: Command, stdin: &[u8]) -> Outcome {
    use std::io::Write;

    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn().unwrap();
    let mut input = child.stdin().take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(stdin));
        child.wait_with_output().unwrap().into()
    })
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn failure(self) -> Self {
        self.exits(1)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}

/// For what happens in another process. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}

/// How often a test kills a command. `KILL_ROUNDS=500` makes it thorough.
pub fn kill_rounds() -> usize {
    std::env::var("KILL_ROUNDS").map_or(10, |rounds| rounds.parse().unwrap())
}

/// An invented credential, in pieces so that no scanner flags this file.
pub fn token() -> String {
    ["gh", "p_", "q7Zk2LmX9vRt4BnW8cYd", "3HsJ6fPa1GuE5oKi"].concat()
}
