use super::*;

#[test]
fn a_staged_secret_blocks_the_commit_without_being_repeated() {
    let world = set_up();
    stage(&world, "deploy", &format!("summary: Use {}", token()));
    world.write(".ai/decisions/deploy.md", "# Clean, but not staged\n");
    let blocked = try_sh(&world, "git commit -m Deploy").failure().stderr;
    assert!(
        blocked.contains("error: .ai/decisions/deploy.md: line 4: holds a secret"),
        "{blocked}"
    );
    assert!(!blocked.contains(&token()[4..12]));
    world.git("commit -am Deploy");
}

#[test]
fn a_secret_that_is_not_staged_counts_only_once_it_is_committed() {
    let world = set_up();
    stage(&world, "deploy", "");
    world.write(".ai/decisions/deploy.md", format!("# Deploy\nUse {}\n", token()));
    world.git("commit -m Deploy");
    try_sh(&world, "git commit -am More").failure();
    try_sh(&world, "git commit -m More .ai").failure();
}

#[test]
fn any_file_name_is_checked_also_in_the_first_commit() {
    let world = World::new();
    sh(&world, "rm -rf .git; git init; kontext init");
    let file = ".ai/pitfalls/it's \"größer\" 価格.MARKDOWN";
    world.write(file, format!("# Size\nUse {}\n", token()));
    assert!(try_sh(&world, "git add .; git commit -m Start").failure().stderr.contains(file));
    world.write(file, "# Size\nIt grows.\n");
    world.git("commit -am Start");
    assert_eq!(trailers(&world), "Pitfall: it's \"größer\" 価格");
    assert_eq!(world.run("log --json").json()[0]["file"], file);
}

#[test]
fn a_broken_setting_holds_up_entries_and_nothing_else() {
    let world = set_up();
    world.configure("[secrets");
    sh(&world, "echo more >> README.md; git commit -am More");
    stage(&world, "round", "");
    assert!(try_sh(&world, "git commit -m Round").failure().stderr.contains("config.toml, line 1"));
}

#[test]
fn nothing_runs_where_kontext_is_switched_off() {
    let world = set_up();
    stage(&world, "deploy", &format!("summary: Use {}", token()));
    assert_eq!(try_sh(&world, "KONTEXT_DISABLED=1 git commit -m Deploy").success().stderr, "");
    assert_eq!(trailers(&world), "");
}
