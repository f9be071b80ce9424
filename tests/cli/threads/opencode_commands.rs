//! What a shell printed into the prompt of an OpenCode command. The log lines are as 1.19 and 2.2
//! write them.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::agents;
use crate::world::World;

const TEMPLATE: &str = ".opencode/commands/team/audit.md";
const PROMPTS: [&str; 3] = ["Audit: why?\nSee below.", "Audit: MARK\n\nSee taxes", "And\nrefunds?"];
const LEFT_OUT: &str = "[left out, since it may hold a command's output]";

/// A session whose second prompt a command made.
struct Scene {
    world: World,
    start: Timestamp,
    /// How many seconds after the start the session was made, which is late for a fork.
    created: i64,
}

impl Scene {
    /// A template's time of change cannot be set, so the session lies `hours` from now instead.
    fn new(hours: i64, template: &str) -> Self {
        let world = World::new();
        world.write(TEMPLATE, format!("---\nagent: plan\n---\n{template}"));
        Self { world, start: Timestamp::now() + SignedDuration::from_hours(hours), created: 0 }
    }

    fn at(&self, seconds: i64) -> Timestamp {
        self.start + SignedDuration::from_secs(seconds)
    }

    fn log(&self, version: u8) {
        let shell = |delay: u32| {
            let (dir, args) = (self.world.repo.display(), r#""[\"-c\",\"ls\"]""#);
            format!("\"spawning process\" command=/bin/sh args={args} cwd={dir} http.span={delay}")
        };
        let command = match version {
            1 => "command session.id=ses_1 command=team/audit agent=plan".to_owned(),
            _ => shell(5),
        };
        let another_sessions = "command session.id=ses_2 command=init".to_owned();
        let lines = [(1, another_sessions), (19, command), (25, shell(9000)), (31, "loop".into())];
        let lines = lines.map(|(seconds, message)| {
            format!("timestamp={} level=INFO run=f9c9 message={message}\n", self.at(seconds))
        });
        let file = self.world.home.join(".local/share/opencode/log/opencode.log");
        self.world.write(file, lines.concat());
    }

    /// The human turns of an export, which must be those of the database.
    fn said(&self, prompts: &[&str]) -> Vec<String> {
        let time = |seconds| json!({"created": self.at(seconds).as_millisecond()});
        let info = |n: usize| json!({"role": "user", "time": time(10 + 10 * n as i64)});
        let parts = prompts.iter().map(|text| json!({"type": "text", "text": text}));
        let parts: Vec<_> = parts.enumerate().map(|(n, part)| (info(n), part)).collect();
        let messages = parts.iter().map(|(info, part)| json!({"info": info, "parts": [part]}));
        let session =
            json!({"id": "ses_1", "directory": self.world.repo, "time": time(self.created)});
        let export = json!({"info": session, "messages": Vec::from_iter(messages)});
        let exported = self.world.pipe("transcript - --json", export.to_string()).success().json();

        let file = self.world.home.join(".local/share/opencode/opencode.db");
        let _ = fs::remove_file(&file);
        agents::opencode(&self.world, "ses_1", None, &self.world.repo, &parts);
        let dated = format!(
            "UPDATE message SET time_created = data ->> '$.time.created';
             ALTER TABLE session ADD time_created DEFAULT {}",
            self.at(self.created).as_millisecond()
        );
        rusqlite::Connection::open(file).unwrap().execute_batch(&dated).unwrap();
        let stored = self.world.run("transcript last --json").success().json();
        assert_eq!(stored["turns"], exported["turns"]);
        let text = |turn: &Value| turn["text"].as_str().unwrap().to_owned();
        stored["turns"].as_array().unwrap().iter().map(text).collect()
    }
}

#[test]
fn the_template_shows_what_was_printed_and_typed_prompts_stay_whole() {
    for version in [1, 2] {
        let scene = Scene::new(1, "Audit: !`ls`\nSee $1");
        scene.log(version);
        assert_eq!(scene.said(&PROMPTS), [PROMPTS[0], "Audit: … See taxes", PROMPTS[2]]);
    }
}

#[test]
fn nothing_stays_of_a_command_whose_template_has_changed_or_is_gone() {
    for (version, left) in [(1, "/team/audit …"), (2, LEFT_OUT)] {
        for changed in ["Audit: $ARGUMENTS", "Audit: MARK !`ls`"] {
            let scene = Scene::new(-1, changed);
            scene.log(version);
            assert_eq!(scene.said(&PROMPTS), [PROMPTS[0], left, PROMPTS[2]]);
            fs::remove_file(scene.world.repo.join(TEMPLATE)).unwrap();
            assert_eq!(scene.said(&PROMPTS), [PROMPTS[0], left, PROMPTS[2]]);
        }
    }
}

#[test]
fn a_forks_copies_answer_for_the_commands_of_every_session() {
    let scene = Scene { created: 60, ..Scene::new(-1, "Changed") };
    scene.log(1);
    assert_eq!(scene.said(&PROMPTS), [LEFT_OUT, LEFT_OUT, PROMPTS[2]]);
}

#[test]
fn a_template_without_words_takes_only_its_own_prompt() {
    let scene = Scene::new(1, "!`ls`");
    scene.log(1);
    assert_eq!(scene.said(&PROMPTS), [PROMPTS[0], " …", PROMPTS[2]]);
}

#[test]
fn without_the_log_only_single_lines_stay() {
    let scene = Scene::new(-1, "Something else");
    let settings = "{ // Mine.\n\"command\": {\"log\": {\"template\": \"Explain !`git log`\"}}}";
    scene.world.write(scene.world.home.join(".config/opencode/opencode.jsonc"), settings);
    let said = scene.said(&[PROMPTS[1], "Explain MARK", "And refunds?"]);
    assert_eq!(said, [LEFT_OUT, "Explain …", "And refunds?"]);
}

#[test]
fn without_the_log_a_template_that_was_ever_committed_still_counts() {
    let scene = Scene::new(-1, "Audit: !`ls`");
    let world = &scene.world;
    world.git("add .");
    world.git("commit -m Audit");
    world.git("rm -r .opencode");
    world.git("commit -m Gone");
    world.git("switch -c other");
    world.write("opencode.json", r#"{"commands": {"log": {"template": "Explain !`git log`"}}}"#);
    world.write("web/.opencode/commands/team/lint.md", "Lint !`lint`");
    world.write(".opencode/command/wordless.md", "!`cat review.txt` $ARGUMENTS");
    world.git("add .");
    world.git("commit -m Explain");
    world.git("switch -");
    world.git("merge --no-ff --no-commit --strategy ours other");
    world.write(".opencode/command/merged.md", "Merged !`git log`");
    world.git("add .");
    world.git("commit -m Merge");
    world.git("rm -r .opencode");
    let said =
        scene.said(&["Audit: MARK", "Explain MARK", "Lint MARK", "Merged MARK", "And refunds?"]);
    assert_eq!(said, ["Audit: …", "Explain …", "Lint …", "Merged …", "And refunds?"]);

    world.write(".opencode/command/draft.md", "Draft: !`ls`");
    let message =
        |text| json!({"info": {"role": "user"}, "parts": [{"type": "text", "text": text}]});
    let session = json!({"id": "ses_2", "directory": "/Users/ana/shop"});
    let teammates =
        json!({"info": session, "messages": [message("Audit: MARK"), message("Draft: MARK")]});
    assert_eq!(
        world.pipe("transcript -", teammates.to_string()).success().stdout,
        "Human: Audit: …\n\nHuman: Draft: …\n"
    );
}
