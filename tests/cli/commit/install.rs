use insta::assert_snapshot;

use super::*;

/// Every file that installing could touch, with its mode, links and bytes.
fn all_hooks(world: &World) -> String {
    sh(
        world,
        "for f in .git/config ~/.gitconfig .git/hooks/* .git/kontext/hooks/* ~/hooks/* .githooks/* .husky/* tools/*; do
           if [ -f \"$f\" ]; then ls -l \"$f\" | cut -c1-10; echo \"$f\"; cat \"$f\"; fi
         done",
    )
}

/// Installs twice, commits a decision and uninstalls. Returns what the other hooks wrote to `~/ran`.
#[track_caller]
fn round_trip(world: &World) -> String {
    let before = all_hooks(world);
    world.run("init").success();
    let installed = all_hooks(world);
    world.run("hooks install").success();
    assert_eq!(all_hooks(world), installed);
    assert_eq!(world.run("hooks status --json").json()["missing"], serde_json::json!([]));
    commit(world, "round", "");
    assert_eq!(trailers(world), "Decision: round");
    world.git("commit --amend --no-edit --no-verify");
    world.run("hooks uninstall").success();
    assert_eq!(all_hooks(world), before);
    sh(world, "touch ~/ran; cat ~/ran")
}

fn script(world: &World, path: &str, text: &str) {
    // Written by a child, for the reason that `World::program` gives.
    let mut shell = world.command("sh -ec 'mkdir -p \"${0%/*}\"; cat > \"$0\"; chmod +x \"$0\"'");
    shell.arg(path);
    finish(shell, text.as_bytes()).success();
}

const NAMES_ITSELF: &str =
    "#!/bin/sh\necho \"$(basename \"$(dirname \"$0\")\")/$(basename \"$0\")\" >> ~/ran\n";

#[test]
fn init_says_what_it_did_and_is_safe_to_repeat() {
    let world = World::new();
    assert_snapshot!(world.run("init").success().stdout, @r"
    kontext is set up.
    Store: .ai/, shared with the team once you commit .ai/kontext.toml
    Hooks: installed in .git/hooks

    Next:
      kontext distill --claude last   draw knowledge from your latest thread (or --codex)
      kontext review                  keep or drop what it found
      kontext connect claude          let your agent read and add to it (or codex, cursor)
    ");
    assert!(world.run("init").success().stdout.starts_with("kontext was already set up."));
    assert_eq!(round_trip(&World::new()), "");
}

#[test]
fn no_hooks_leaves_them_alone() {
    let world = World::new();
    let before = all_hooks(&world);
    assert!(world.run("init --no-hooks").success().stdout.contains("Hooks: not installed"));
    assert_eq!(all_hooks(&world), before);
}

#[test]
fn shell_hooks_that_exec_exit_or_read_their_input_keep_working() {
    let world = World::new();
    script(&world, ".git/hooks/pre-commit", "#!/bin/sh -eu\necho lint >> ~/ran\nexit 0");
    script(&world, ".git/hooks/prepare-commit-msg", "#!/usr/bin/env sh\nexec true\n");
    script(&world, ".git/hooks/post-rewrite", "read old new && echo \"$1 ${#new}\" >> ~/ran\n");
    assert_eq!(round_trip(&world), "lint\namend 40");
}

#[test]
fn a_hook_in_another_language_keeps_its_name_folder_input_and_verdict() {
    let world = World::new();
    world.program(
        "other-language",
        "echo \"${1##*/.git/} $2 $(wc -l)\" >> ~/ran; [ ! -e ~/refuse ]",
    );
    for hook in ["pre-commit", "post-rewrite"] {
        script(&world, &format!(".git/hooks/{hook}"), "#!/usr/bin/env other-language\nprint(1)\n");
    }
    let ran: Vec<_> =
        round_trip(&world).replace(".git/", "").split_whitespace().map(str::to_owned).collect();
    assert_eq!(ran.join(" "), "hooks/pre-commit 0 hooks/post-rewrite amend 1");
    try_sh(&world, "kontext hooks install; touch ~/refuse; git commit --allow-empty -m Try")
        .failure();
}

#[test]
fn a_linked_hook_is_not_edited_and_a_disabled_one_stays_off() {
    let world = World::new();
    script(&world, "tools/any-hook", NAMES_ITSELF);
    std::os::unix::fs::symlink("../../tools/any-hook", world.repo.join(".git/hooks/pre-commit"))
        .unwrap();
    world.write(".git/hooks/post-commit", NAMES_ITSELF);
    assert_eq!(round_trip(&world), "hooks/pre-commit");
}

#[test]
fn a_global_folder_is_left_alone_and_still_runs() {
    let world = World::new();
    script(&world, "../home/hooks/pre-commit", NAMES_ITSELF);
    world.git("config --global core.hooksPath ~/hooks");
    assert_eq!(round_trip(&world), "hooks/pre-commit");
    assert_eq!(sh(&world, "kontext hooks install >&2; ls ~/hooks"), "pre-commit");
}

#[test]
fn the_relay_follows_a_new_hooks_path_a_moved_clone_and_a_linked_worktree() {
    let mut world = World::new();
    script(&world, ".githooks/pre-commit", NAMES_ITSELF);
    sh(
        &world,
        "git add .; git commit -m Hooks; git config --global core.hooksPath ~/hooks; kontext init",
    );
    sh(&world, "git config core.hooksPath .githooks; git worktree add ../linked");
    world.repo = world.root.join("linked");
    commit(&world, "linked", "");
    assert_eq!(trailers(&world), "Decision: linked");
    sh(&world, "mv ../shop '../moved shop'");
    world.repo = world.root.join("moved shop");
    commit(&world, "moved", "");
    assert_eq!(trailers(&world), "Decision: moved");
    assert_eq!(sh(&world, "cat ~/ran"), ".githooks/pre-commit\n.githooks/pre-commit");
}

#[test]
fn after_a_move_every_worktree_runs_the_users_hooks_and_kontext_follows() {
    let mut world = World::new();
    script(&world, ".git/hooks/pre-commit", NAMES_ITSELF);
    sh(&world, "touch .git/hooks/post-merge; kontext init; git worktree add ../old");
    sh(&world, "mv ../shop '../moved [1]'");
    world.repo = world.root.join("moved [1]");
    sh(&world, "git worktree repair; git -C ../old commit --allow-empty -m Old");
    assert_eq!(world.lines_at_home("ran").len(), 1);

    world.git("worktree add ../new");
    world.repo = world.root.join("new");
    commit(&world, "round", "");
    assert_eq!((&*trailers(&world), world.lines_at_home("ran").len()), ("Decision: round", 2));
}

#[test]
fn after_a_move_the_first_commit_in_a_linked_worktree_is_checked() {
    let mut world = World::new();
    script(&world, ".git/hooks/pre-commit", NAMES_ITSELF);
    sh(&world, "touch .git/hooks/post-merge; kontext init; git add .; git commit -m Store");
    sh(&world, "git worktree add ../old; mv ../shop ../moved; cd ../moved; git worktree repair");
    world.repo = world.root.join("old");
    stage(&world, "deploy", &format!("summary: Use {}", token()));
    assert_has(&try_sh(&world, "git commit -m Deploy").failure().stderr, "holds a secret");

    world.git("reset --hard");
    commit(&world, "round", "");
    assert_eq!((&*trailers(&world), world.lines_at_home("ran").len()), ("Decision: round", 2));
    assert!(world.git("config core.hooksPath").trim().ends_with("moved/.git/kontext/hooks"));
}

#[test]
fn a_hook_installed_after_a_move_stays_with_its_own_clone() {
    let mut world = World::new();
    sh(&world, "touch .git/hooks/post-merge; kontext init; git add .; git commit -m Store");
    sh(
        &world,
        "git clone . ../other; cd ../other; touch .git/hooks/post-merge; kontext hooks install",
    );
    for clone in ["shop", "other"] {
        world.repo = world.root.join(clone);
        sh(&world, &format!("git worktree add ../{clone}-old; mv ../{clone} ../{clone}-moved"));
        world.repo = world.root.join(format!("{clone}-moved"));
        world.git("worktree repair");
    }
    world.repo = world.root.join("other-old");
    script(&world, world.git("rev-parse --git-path hooks/pre-commit").trim(), NAMES_ITSELF);
    assert_has(&world.run("hooks status").success().stdout, "installed for this clone");
    assert_has(&world.read("../other-moved/.git/hooks/pre-commit"), NAMES_ITSELF);

    world.repo = world.root.join("shop-old");
    stage(&world, "deploy", &format!("summary: Use {}", token()));
    assert_has(&try_sh(&world, "git commit -m Deploy").failure().stderr, "holds a secret");
    world.run("hooks uninstall").success();
    assert_eq!(world.home.join(".local/state/kontext/relays").read_dir().unwrap().count(), 1);
}

#[test]
fn on_a_new_machine_writing_an_entry_in_a_linked_worktree_brings_its_hooks_back() {
    let mut world = World::new();
    sh(&world, "touch .git/hooks/post-merge; kontext init; git add .; git commit -m Store");
    sh(&world, "git worktree add ../old; mv ../shop ../moved; cd ../moved; git worktree repair");
    std::fs::remove_dir_all(world.home.join(".local/state/kontext")).unwrap();
    world.repo = world.root.join("old");
    world.run("capture --kind decision --title Round --body Why --promote").success();
    stage(&world, "deploy", &format!("summary: Use {}", token()));
    assert_has(&try_sh(&world, "git commit -m Deploy").failure().stderr, "holds a secret");
}

#[test]
fn a_committed_folder_gets_lines_that_do_nothing_without_kontext() {
    let world = World::new();
    script(&world, ".githooks/pre-commit", NAMES_ITSELF);
    world.git("config core.hooksPath .githooks");
    assert_eq!(round_trip(&world), ".githooks/pre-commit");
    sh(&world, "kontext hooks install; rm ../bin/kontext");
    stage(&world, "alone", "");
    assert_eq!(try_sh(&world, "git commit -qm Alone").success().stderr, "");
    assert_eq!(trailers(&world), "");
}

#[test]
fn a_clones_own_hooks_find_kontext_without_the_path() {
    let world = set_up();
    sh(&world, "rm ../bin/kontext");
    commit(&world, "round", "");
    assert_eq!(trailers(&world), "Decision: round");
}

#[test]
fn they_call_the_binary_past_a_launcher_and_survive_its_move() {
    let (world, binary) = (World::new(), env!("CARGO_BIN_EXE_kontext"));
    sh(&world, &format!("cp '{binary}' ~/kontext; ~/kontext init"));
    world.program("kontext", &format!("echo \"$1\" >> ~/launches; exec '{binary}' \"$@\""));
    let has_launched_a_hook = || world.lines_at_home("launches").contains(&"git-hook".to_owned());
    commit(&world, "before", "");
    assert_eq!((&*trailers(&world), has_launched_a_hook()), ("Decision: before", false));
    sh(&world, "rm ~/kontext");
    commit(&world, "after", "");
    assert_eq!((&*trailers(&world), has_launched_a_hook()), ("Decision: after", true));
}

fn husky_9(world: &World) {
    for hook in [
        "pre-commit",
        "prepare-commit-msg",
        "commit-msg",
        "post-commit",
        "post-merge",
        "post-rewrite",
    ] {
        script(world, &format!(".husky/_/{hook}"), "#!/usr/bin/env sh\n. \"$(dirname \"$0\")/h\"");
    }
    world.write(
        ".husky/_/h",
        "own=${0%/_/*}/${0##*/}\n[ -f \"$own\" ] || exit 0\nsh -e \"$own\" \"$@\"\n",
    );
    world.write(".husky/_/.gitignore", "*");
    world.write(".husky/pre-commit", "echo lint >> ~/ran");
    sh(world, "git add .; git commit -m Husky; git config core.hooksPath .husky/_");
}

#[test]
fn husky_4_8_and_9_run_their_hooks_and_kontexts() {
    let version_4 = World::new();
    version_4.write(".git/hooks/husky.sh", "basename \"$0\" >> ~/ran\nexit 0\n");
    script(
        &version_4,
        ".git/hooks/commit-msg",
        "#!/bin/sh\n# husky\n. \"$(dirname \"$0\")/husky.sh\"\n",
    );
    assert_eq!(round_trip(&version_4), "commit-msg");

    let version_8 = World::new();
    let restart = "if [ -z \"$again\" ]; then again=1 sh -e \"$0\" \"$@\"; exit; fi\n";
    version_8.write(".husky/_/husky.sh", restart);
    let hook = "#!/usr/bin/env sh\n. \"$(dirname -- \"$0\")/_/husky.sh\"\n\necho lint >> ~/ran\n";
    script(&version_8, ".husky/pre-commit", hook);
    version_8.git("config core.hooksPath .husky");
    assert_eq!(round_trip(&version_8), "lint");

    let version_9 = World::new();
    husky_9(&version_9);
    assert_eq!(round_trip(&version_9), "lint");
    assert_eq!(version_9.run("hooks install --json").json()["folder"], ".husky");
}

#[test]
fn a_private_store_leaves_no_trace_whatever_the_hooks_path() {
    let arrangements: [fn(&World); 3] =
        [|_| {}, husky_9, |world| _ = world.git("config core.hooksPath .githooks")];
    for arrange in arrangements {
        let world = World::new();
        arrange(&world);
        sh(
            &world,
            "kontext init --private; kontext init; kontext capture --kind decision --title Round --body Exact --promote",
        );
        assert_eq!(world.git("status --porcelain"), "");
        assert_eq!(world.run("hooks --json").json()["missing"], serde_json::json!([]));
        assert_eq!(
            sh(&world, "echo more >> README.md; git commit -qam More; git log -1 --format=%B"),
            "More"
        );
    }
}

#[test]
fn hooks_that_the_user_switched_off_stay_off() {
    for nowhere in ["/dev/null", "''"] {
        let world = World::new();
        world.git(&format!("config core.hooksPath {nowhere}"));
        assert!(world.run("init").success().stderr.contains("git runs no hooks"));
        world.run("hooks install").failure();
    }
}

#[test]
fn a_global_hook_that_passes_on_to_the_repositorys_runs_once() {
    let world = World::new();
    let passes_on = "#!/bin/sh\necho global >> ~/ran\n[ $(wc -l < ~/ran) -lt 3 ] || exit 1\n\
                     next=$(git rev-parse --git-path hooks)/pre-commit\n[ $next = $0 ] || exec $next\n";
    script(&world, "../home/hooks/pre-commit", passes_on);
    world.git("config --global core.hooksPath ~/hooks");
    assert_eq!(round_trip(&world), "global");
}

#[test]
fn status_names_a_hook_that_another_tool_overwrote() {
    let world = set_up();
    script(&world, ".git/hooks/pre-commit", NAMES_ITSELF);
    let status = world.run("hooks status").success().stdout;
    assert!(status.starts_with("Hooks: 1 hook missing from .git/hooks (pre-commit)"), "{status}");
}

#[test]
fn uninstalling_keeps_what_was_added_to_a_new_hook() {
    let world = set_up();
    sh(&world, "echo 'echo mine >> ~/ran' >> .git/hooks/pre-commit; kontext hooks uninstall");
    assert_eq!(sh(&world, "git commit -q --allow-empty -m Try; cat ~/ran"), "mine");
}
