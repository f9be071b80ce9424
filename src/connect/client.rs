//! What each client needs in which of its files.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::edit::Edit;
use super::hooks::Hook;
use crate::git::Repo;
use crate::platform;
use crate::state::files;

const CURSOR_SERVERS: &str = ".cursor/mcp.json";

/// Codex gives an MCP server only the variables that it is told to.
#[rustfmt::skip]
const PASSED_ON: &[&str] = &[
    "CODEX_HOME", "CODEX_THREAD_ID", "CLAUDE_CONFIG_DIR", "COPILOT_HOME", "CURSOR_CONFIG_DIR",
    "GEMINI_CLI_HOME", "SUPERSET_HOME_DIR", "SUPERSET_WORKSPACE_ID", "XDG_CONFIG_HOME",
    "XDG_DATA_HOME", "XDG_STATE_HOME", "KONTEXT_DISABLED", "KIREO_DISABLED",
    crate::adapters::RECURSION_MARKER,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Personal,
    Shared,
}

/// One file, and what kontext keeps in it.
pub(super) struct Part {
    pub file: PathBuf,
    pub edit: Edit,
    pub reach: Reach,
}

#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// All the clones in the client's list. It stays until the last of them is removed.
    User,
    Clone,
    /// Each worktree may have this file.
    Worktree(&'static str),
}

impl Part {
    pub fn new(file: PathBuf, edit: Edit) -> Self {
        Self { file, edit, reach: Reach::Clone }
    }
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Cursor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
        }
    }

    /// Whether it is connected in either scope.
    pub fn serves(self, repo: &Repo) -> bool {
        self.is_connected(Scope::Personal, repo) || self.is_connected(Scope::Shared, repo)
    }

    /// Cheap enough for a hook: it reads one small file.
    pub fn is_connected(self, scope: Scope, repo: &Repo) -> bool {
        let Ok(parts) = self.parts(scope, repo, "kontext") else { return false };
        parts.last().is_some_and(|Part { file, edit, .. }| {
            files::read_text(file).is_ok_and(|text| edit.is_in(&text))
        })
    }

    /// The last part is the one that makes the connection.
    pub(super) fn parts(self, scope: Scope, repo: &Repo, program: &str) -> Result<Vec<Part>> {
        let part = Part::new;
        let user_wide = |file, edit| Part { file, edit, reach: Reach::User };
        let listed_in = |home: &Path| {
            let clone = format!("{}\n", repo.common_dir.display());
            part(home.join("kontext-repositories"), Edit::Lines(clone))
        };
        let json_server = |at: &[&str], args: &[&str]| Edit::JsonServer {
            at: at.iter().chain(&["mcpServers"]).map(|key| key.to_string()).collect(),
            server: json!({"type": "stdio", "command": program, "args": args}),
        };
        let toml_server = |args: &[&str]| {
            Edit::TomlServer(json!({"command": program, "args": args, "env_vars": PASSED_ON}))
        };
        let (root, hooks) = (&repo.root, self.hooks(scope, program)?);
        let cursor_server = || {
            part(root.join(CURSOR_SERVERS), json_server(&[], &["mcp", "-C", "${workspaceFolder}"]))
        };
        Ok(match (self, scope) {
            (Self::Claude, Scope::Personal) => {
                let (home, main) = (folder("CLAUDE_CONFIG_DIR", "")?, main_checkout(repo));
                let project = ["projects", &main.to_string_lossy()];
                vec![
                    part(home.join(".claude.json"), json_server(&project, &["mcp"])),
                    part(main.join(".claude/settings.local.json"), hooks),
                ]
            }
            (Self::Claude, Scope::Shared) => vec![
                part(root.join(".mcp.json"), json_server(&[], &["mcp"])),
                part(root.join(".claude/settings.json"), hooks),
            ],
            // A repository's own .codex/ would have to be written and trusted in every worktree.
            (Self::Codex, Scope::Personal) => {
                let home = folder("CODEX_HOME", ".codex")?;
                vec![
                    user_wide(
                        home.join("config.toml"),
                        toml_server(&["mcp", "--if-connected", "codex"]),
                    ),
                    user_wide(home.join("hooks.json"), hooks),
                    listed_in(&home),
                ]
            }
            (Self::Codex, Scope::Shared) => vec![
                part(root.join(".codex/config.toml"), toml_server(&["mcp"])),
                part(root.join(".codex/hooks.json"), hooks),
            ],
            // A repository has one file of hooks, which the team may have committed.
            (Self::Cursor, Scope::Personal) => {
                let home = home()?.join(".cursor");
                let server = Part { reach: Reach::Worktree(CURSOR_SERVERS), ..cursor_server() };
                vec![server, user_wide(home.join("hooks.json"), hooks), listed_in(&home)]
            }
            (Self::Cursor, Scope::Shared) => {
                vec![cursor_server(), part(root.join(".cursor/hooks.json"), hooks)]
            }
        })
    }

    /// The personal file that lies in the work tree.
    pub(super) fn personal_file(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some(".claude/settings.local.json"),
            Self::Codex => None,
            Self::Cursor => Some(CURSOR_SERVERS),
        }
    }

    pub(super) fn exclusion(self, repo: &Repo) -> Option<Part> {
        let rule = format!("# kontext connect {}\n/{}\n", self.name(), self.personal_file()?);
        Some(Part::new(repo.exclude_file(), Edit::Lines(rule)))
    }

    /// What is left for the user to do.
    pub(super) fn next_steps(self, scope: Scope) -> &'static [&'static str] {
        const COMMIT: &str = "Commit these files. For a teammate without kontext the hooks do nothing, and the MCP server shows as failed.";
        const TRUST_HOOKS: &str = "Codex skips hooks until you trust them: run /hooks in Codex.";
        const ENABLE: &str = "Enable kontext in Cursor's MCP settings.";
        match (self, scope) {
            (Self::Claude, Scope::Personal) => &["Start a new Claude Code thread."],
            (Self::Claude, Scope::Shared) => {
                &[COMMIT, "Approve the kontext server when Claude Code asks."]
            }
            (Self::Codex, Scope::Personal) => &[TRUST_HOOKS],
            (Self::Codex, Scope::Shared) => {
                &[COMMIT, "Codex reads .codex/ only once you trust the project.", TRUST_HOOKS]
            }
            (Self::Cursor, Scope::Personal) => &[ENABLE],
            (Self::Cursor, Scope::Shared) => &[COMMIT, ENABLE],
        }
    }

    fn hooks(self, scope: Scope, program: &str) -> Result<Edit> {
        let (program, client) = (shlex::try_quote(program)?, self.name());
        let shared = if scope == Scope::Shared { " --shared" } else { "" };
        let handler = |hook: Hook, seconds: u32| {
            // A missing or older kontext must not exit 2, which would block the agent's edit.
            let call = format!("{program} agent-hook {} {client}{shared}", hook.name());
            let call = call + " 2>/dev/null || true";
            // Cursor, which runs Claude Code's hooks too, appends the event as a here-document.
            let command = if self == Self::Codex { call } else { format!("{{ {call}; }}") };
            json!({"type": "command", "command": command, "timeout": seconds})
        };
        let (start, mut edit, end) =
            (handler(Hook::Start, 10), handler(Hook::Edit, 5), handler(Hook::End, 3));
        if self == Self::Cursor {
            // Its hook before a tool is there to grant permission. The one after only adds context.
            edit["matcher"] = "Write".into();
            let events = vec![("sessionStart", start), ("postToolUse", edit), ("sessionEnd", end)];
            return Ok(Edit::Hooks { events, version: Some(1) });
        }
        let editors =
            if self == Self::Codex { "apply_patch" } else { "Edit|Write|MultiEdit|NotebookEdit" };
        let events = vec![
            ("SessionStart", json!({"hooks": [start]})),
            ("PreToolUse", json!({"matcher": editors, "hooks": [edit]})),
            ("SessionEnd", json!({"hooks": [end]})),
        ];
        Ok(Edit::Hooks { events, version: None })
    }
}

/// How a client is to start kontext. The bare name survives an upgrade that moves the binary.
pub(super) fn program(scope: Scope) -> Result<String> {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_on_path =
        env::split_paths(&path).any(|dir| platform::is_executable(&dir.join("kontext")));
    if is_on_path || scope == Scope::Shared {
        return Ok("kontext".to_owned());
    }
    Ok(env::current_exe().context("cannot tell where kontext is")?.to_string_lossy().into_owned())
}

/// The main worktree, unless that is bare. Claude Code takes every worktree's personal settings from it.
pub(super) fn main_checkout(repo: &Repo) -> &Path {
    Some(repo.main_worktree()).filter(|main| main.join(".git").exists()).unwrap_or(&repo.root)
}

fn folder(variable: &str, at_home: &str) -> Result<PathBuf> {
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(home()?.join(at_home)),
    }
}

fn home() -> Result<PathBuf> {
    env::home_dir().context("cannot find your home\nhint: set HOME")
}
