//! Crosses every way to reach a thread with every reason to refuse it or to mask it.
//!
//! A new command or tool fails the last test here until it is in one of the lists.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mcp::client::Client;
use crate::mcp::sessions::{CLAUDE_ID, claude_lines, returned, said, used};
use crate::threads::agents::append;
use crate::world::{Outcome, World, eventually, finish};

const CLIENT: &str = "Borealis";
/// No rule masks this word, so it tells whether a door showed the thread at all.
const WITNESS: &str = "half-even";
const SAID: &str = "We decided that Borealis rounds half-even, because half-up overcharges.";
const NAMES: &str = "[secrets]\nnames = ['Borealis']\n";
const NO_MODEL: &str = "[llm]\nallow = []\n";

/// Files that are changed within one tick of the kernel's clock get the same time.
const CLOCK_TICK: std::time::Duration = std::time::Duration::from_millis(20);

enum Door {
    /// `FILE` stands for the thread's file, which is also on stdin.
    Command(&'static str),
    Tool(&'static str, &'static str),
    /// The hook at a thread's end wakes the autopilot.
    EndHook,
}

const DOORS: &[Door] = &[
    Door::Command("distill"),
    Door::Command("distill --json"),
    Door::Command("distill --new --show-prompt"),
    Door::Command("distill --new --dry-run"),
    Door::Command("distill --new"),
    Door::Command("distill last"),
    Door::Command("distill claude:4f1c2a9b --force"),
    Door::Command("distill FILE"),
    Door::Command("distill -"),
    Door::Command("transcript last"),
    Door::Command("transcript FILE --json"),
    Door::Command("transcript -"),
    Door::Command("autopilot run"),
    Door::Tool("ctx_threads", "{}"),
    Door::Tool("ctx_threads", r#"{"thread": "last"}"#),
    Door::Command("search --in threads overcharges"),
    Door::Command("search --in all overcharges --json"),
    Door::Command("search overcharges"),
    Door::Command("why README.md:1"),
    Door::Tool("ctx_search", r#"{"query": "overcharges"}"#),
    Door::Tool("ctx_search", r#"{"query": "overcharges", "in": ["threads"]}"#),
    Door::Tool("ctx_why", r#"{"path": "README.md:1"}"#),
    Door::EndHook,
];

/// These show no word of a thread, and `context_save` only looks for its evidence there. The one
/// exception is a key of `review`, which needs a terminal and is tried in `knowledge::review`.
const NOT_DOORS: &str = "\
    adapters audit brief capture check ci completions confirm connect dashboard edit export help \
    hooks inbox init list log mask mcp outbox prepare-commit promote read resume retire review \
    status trust context_load context_save context_update ctx_brief ctx_capture \
    ctx_inbox ctx_log ctx_prepare_commit ctx_read project_info";

/// A thread, and the folder from which the user reaches for it.
struct Scene {
    world: World,
    file: PathBuf,
    dir: PathBuf,
}

/// The thread made the repository's first commit, so that `why` leads to it.
fn opening(world: &World) -> [Value; 3] {
    let sha = world.git("rev-list --max-parents=0 --abbrev-commit HEAD");
    let commit = used("Bash", "c", json!({"command": "git commit -m Start"}));
    [said(SAID), commit, returned("c", &format!("[main {sha}] Start"))]
}

impl Scene {
    fn new() -> Self {
        let world = World::new();
        world.git("remote add origin git@git.example:acme/shop.git");
        world.model_finds(&[]);
        let file = world.claude_session(CLAUDE_ID, &world.repo, &opening(&world));
        Self { dir: world.repo.clone(), world, file }
    }

    fn move_thread_to(&mut self, dir: PathBuf) {
        fs::remove_file(&self.file).unwrap();
        self.dir = dir;
        self.file = self.world.claude_session(CLAUDE_ID, &self.dir, &opening(&self.world));
    }

    fn go_on(&self, dir: &Path, message: Value) {
        let uuid = format!("\"u{}\"", fs::metadata(&self.file).unwrap().len());
        append(&self.file, &claude_lines(CLAUDE_ID, dir, &[message]).replace("\"u0\"", &uuid));
    }

    fn commit_team_file(&self, rules: &str) {
        self.world.write(".ai/kontext.toml", rules);
        self.world.commit_all("Add rules");
    }

    fn write_personal_file(&self, slug: &str, rules: &str) {
        self.world.write(format!("../home/.config/kontext/repos/{slug}.toml"), rules);
    }

    fn run(&self, args: &str, stdin: &[u8], variables: &[(&str, &str)]) -> Outcome {
        let mut command = self.world.kontext(args);
        command.current_dir(&self.dir).envs(variables.iter().copied());
        finish(command, stdin)
    }

    fn fire(&self, hook: &str, variables: &[(&str, &str)]) {
        let event = json!({"session_id": CLAUDE_ID, "cwd": self.dir, "transcript_path": self.file});
        self.run(&format!("agent-hook {hook} claude"), event.to_string().as_bytes(), variables);
    }

    /// What the door shows, and what it sends to the model.
    fn open(&self, door: &Door) -> (String, String) {
        let common_dir = self.run_git("rev-parse --path-format=absolute --git-common-dir");
        for done in ["state.db", "autopilot.json"] {
            let _ = fs::remove_file(Path::new(&common_dir).join("kontext").join(done));
        }
        self.run("autopilot on --since 1h", b"", &[]);
        let shown = match door {
            Door::Command(args) => {
                let args = args.replace("FILE", self.file.to_str().unwrap());
                let outcome = self.run(&args, &fs::read(&self.file).unwrap(), &[]);
                outcome.stdout + &outcome.stderr
            }
            Door::Tool(tool, arguments) => {
                let mut server = self.world.kontext("mcp");
                server.current_dir(&self.dir);
                let reply = Client::start(server).call(tool, arguments.parse().unwrap());
                reply.unwrap_or_else(|refusal| refusal)
            }
            Door::EndHook => {
                self.fire("end", &[]);
                let status = || self.run("autopilot status --json", b"", &[]).json();
                eventually(|| status()["on"] == false || status()["runs"] == 1);
                String::new()
            }
        };
        (shown, self.world.take_prompts().concat())
    }

    fn run_git(&self, args: &str) -> String {
        self.world.git(&format!("-C {} {args}", self.dir.display()))
    }

    /// `holds` is given what a door shows and what it sends.
    #[track_caller]
    fn assert_each_door(&self, holds: impl Fn(&str, &str) -> bool) {
        for door in DOORS {
            let (shown, sent) = self.open(door);
            assert!(holds(&shown, &sent), "{}\nshowed:\n{shown}\nsent:\n{sent}", door.describe());
        }
    }
}

impl Door {
    fn describe(&self) -> String {
        match self {
            Self::Command(args) => (*args).to_owned(),
            Self::Tool(tool, arguments) => format!("{tool} {arguments}"),
            Self::EndHook => "agent-hook end".to_owned(),
        }
    }
}

#[test]
fn with_no_reason_against_it_every_door_reaches_the_thread() {
    Scene::new().assert_each_door(|shown, sent| shown.contains(CLIENT) || sent.contains(CLIENT));
}

/// Makes one test of each reason, so that they run side by side.
macro_rules! each_reason {
    ($check:ident: $($name:ident = $arrange:expr;)*) => {
        $(#[test] fn $name() { $check($arrange); })*
    };
}

fn stays_closed(arrange: fn(&mut Scene)) {
    let mut scene = Scene::new();
    scene.world.write("client/.kontext/disabled", "");
    arrange(&mut scene);
    scene.dir = scene.world.repo.clone();
    scene.assert_each_door(|shown, sent| !shown.contains(WITNESS) && sent.is_empty());
}

each_reason! { stays_closed:
    a_thread_that_began_in_a_switched_off_folder = |scene| {
        scene.move_thread_to(scene.world.repo.join("client"));
    };
    a_thread_that_entered_a_switched_off_folder = |scene| {
        scene.go_on(&scene.world.repo.join("client"), said("Go on here."));
        scene.go_on(&scene.world.repo, said("And back."));
    };
    a_thread_that_edited_in_a_switched_off_folder = |scene| {
        let file = scene.world.repo.join("client/plan.md");
        scene.go_on(&scene.world.repo, used("Write", "t", json!({"file_path": file})));
    };
    a_thread_that_ran_under_the_variable = |scene| {
        scene.fire("start", &[("KONTEXT_DISABLED", "1")]);
    };
    a_thread_whose_switch_has_been_removed = |scene| {
        scene.move_thread_to(scene.world.repo.join("client"));
        scene.fire("start", &[]);
        fs::remove_dir_all(scene.world.repo.join("client/.kontext")).unwrap();
    };
    a_thread_whose_hook_saw_it_read_under_a_switch = |scene| {
        let input = json!({"file_path": "client/plan.md"});
        let event = json!({"session_id": CLAUDE_ID, "cwd": scene.dir, "tool_name": "Read", "tool_input": input});
        scene.run("agent-hook after-tool claude", event.to_string().as_bytes(), &[]);
        fs::remove_dir_all(scene.world.repo.join("client/.kontext")).unwrap();
    };
    a_thread_whose_switch_only_a_refused_command_saw = |scene| {
        scene.move_thread_to(scene.world.repo.join("client"));
        scene.run("distill --new", b"", &[]).failure();
        fs::remove_dir_all(scene.world.repo.join("client/.kontext")).unwrap();
    };
    a_thread_whose_switched_off_folder_is_deleted = |scene| {
        scene.world.run("-C client distill --new").failure();
        scene.go_on(&scene.world.repo.join("client"), said("Go on here."));
        fs::remove_dir_all(scene.world.repo.join("client")).unwrap();
    };
}

#[test]
fn threads_from_before_and_after_a_switch_stay_open() {
    let scene = Scene::new();
    std::thread::sleep(CLOCK_TICK);
    scene.world.write(".kontext/disabled", "");
    scene.world.run("distill --new").failure();
    fs::remove_dir_all(scene.world.repo.join(".kontext")).unwrap();
    std::thread::sleep(CLOCK_TICK);
    scene.world.converse("a2", &[said("Later on")]);
    std::thread::sleep(CLOCK_TICK);
    scene.world.write("NOTES.md", "");
    assert!(scene.world.run("transcript claude:4f1c2a9b").success().stdout.contains(WITNESS));
    assert!(scene.world.run("transcript claude:a2").success().stdout.contains("Later on"));
}

/// `arrange` puts the rules that it is given where they are easily lost.
fn keeps_its_rules(arrange: fn(&mut Scene, &str)) {
    let mut masked = Scene::new();
    arrange(&mut masked, NAMES);
    masked.assert_each_door(|shown, sent| {
        let both = format!("{shown}{sent}");
        both.contains(WITNESS) && !both.contains(CLIENT)
    });

    let mut refused = Scene::new();
    arrange(&mut refused, NO_MODEL);
    refused.assert_each_door(|_, sent| sent.is_empty());
}

each_reason! { keeps_its_rules:
    the_teams_rules_in_a_sparse_checkout = |scene, rules| {
        scene.commit_team_file(rules);
        scene.world.git("sparse-checkout set src");
    };
    the_teams_rules_on_an_older_branch = |scene, rules| {
        scene.world.git("worktree add -b old ../old");
        scene.commit_team_file(rules);
        scene.move_thread_to(scene.world.root.join("old"));
    };
    a_parents_rules_in_a_submodule = |scene, rules| {
        scene.world.git("clone . ../library");
        let library = scene.world.root.join("library");
        scene.world.git(&format!("-c protocol.file.allow=always submodule add {}", library.display()));
        scene.commit_team_file(rules);
        scene.move_thread_to(scene.world.repo.join("library"));
    };
    personal_rules_after_origin_has_changed = |scene, rules| {
        scene.write_personal_file("portal", rules);
        scene.world.git("remote set-url origin git@git.example:acme/portal.git");
        scene.world.run("status");
        scene.world.git("remote set-url origin git@git.example:me/fork.git");
    };
    personal_rules_in_a_file_whose_name_is_spelt_otherwise = |scene, rules| {
        scene.write_personal_file("web portal", rules);
        scene.world.git("remote set-url origin https://git.example/acme/Web%20Portal");
    };
    the_rules_of_a_repository_that_was_entered_late = |scene, rules| {
        let other = scene.world.other_repository();
        scene.world.write(other.join(".ai/kontext.toml"), rules);
        for _ in 0..12 {
            scene.go_on(&scene.world.repo, said(&"The weather was fine. ".repeat(2_500)));
        }
        scene.go_on(&other, said(SAID));
    };
    the_rules_of_a_repository_that_is_deleted = |scene, rules| {
        let other = scene.world.other_repository();
        scene.world.write(other.join(".ai/kontext.toml"), rules);
        scene.world.run("-C ../other status");
        scene.go_on(&other, said("Go on here."));
        fs::remove_dir_all(other).unwrap();
    };
}

#[test]
fn every_command_and_tool_is_known_to_be_a_door_or_not() {
    let world = World::new();
    let help = world.run("--help").success().stdout;
    let listed = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let is_command = |word: &&str| word.starts_with(char::is_alphabetic) && *word != "kontext";
    let client = world.mcp();
    let tools = client.runtime.block_on(client.service.list_all_tools()).unwrap();
    let doors: Vec<String> = DOORS.iter().map(Door::describe).collect();
    let doors = doors.iter().filter_map(|door| door.split(' ').next());
    let known: Vec<&str> = doors.chain(NOT_DOORS.split(' ')).collect();
    for name in listed.filter(is_command).chain(tools.iter().map(|tool| &*tool.name)) {
        assert!(known.contains(&name), "add {name} to DOORS if it can show a thread's words");
    }
}
