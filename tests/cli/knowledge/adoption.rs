//! What `kontext init` makes of a repository that has decision records or an `.ai/` folder already.

use insta::assert_snapshot;
use kontext::knowledge::Layout;
use serde_json::json;

use super::*;
use crate::world::assert_has;

fn record(number: u32, title: &str) -> String {
    format!(
        "# {number}. {title}\n\nDate: 2024-03-05\n\n## Status\n\nAccepted\n\n## Decision\n\n{title}.\n"
    )
}

/// Commits `files` and runs `init`. Returns what that says about the store.
fn adopt(files: &[(&str, &str)]) -> (World, String) {
    let world = World::new();
    for (file, text) in files {
        world.write(file, text);
    }
    world.commit_all("Add records");
    let said = world.run("init").success().stdout;
    let about_the_store = said.lines().skip(1).take_while(|line| !line.starts_with("Hooks:"));
    (world, about_the_store.collect::<Vec<_>>().join("\n"))
}

fn read(world: &World, id: &str) -> serde_json::Value {
    world.run(&format!("read {id} --json")).success().json()
}

#[test]
fn folders_are_found_by_their_content_and_no_others() {
    let (queues, caches) = (record(1, "Use queues"), record(2, "Use caches"));
    let plan = "# 1. Ship the cart\n\nStatus: Draft\n\n## Steps\n\nAdd a button.\n";
    for (files, expected) in [
        (vec![("ADR/0001-queues.md", &*queues)], json!("ADR")),
        (vec![("docs/architecture/adr-001-queues.md", "# Queues\n")], json!("docs/architecture")),
        (vec![("Docs/Decisions/queues.MD", &queues)], json!("Docs/Decisions")),
        (vec![("notes/why/0001-queues.md", &queues)], json!("notes/why")),
        (vec![("adr/ui/0001-a.md", &queues), ("adr/db/0001-b.md", &caches)], json!("adr")),
        (vec![("doc/adr/template.md", "# Title\n")], json!("doc/adr")),
        (vec![("docs/plans/001-cart.md", plan)], json!(null)),
        (vec![("vendor/lib/docs/adr/0001-queues.md", &queues)], json!(null)),
        (vec![("docs/adr-001.md", &queues), ("docs/a.md", "A"), ("docs/b/c.md", "C")], json!(null)),
    ] {
        let world = World::new();
        files.iter().for_each(|(file, text)| _ = world.write(file, text));
        let store = &world.run("init --no-hooks --json").success().json()["store"];
        assert_eq!((&store["adr"], &store["other_adr"]), (&expected, &json!([])), "{files:?}");
    }
}

#[test]
fn a_record_may_be_mdx_or_have_a_folder_of_its_own() {
    let replaced =
        record(1, "Use queues").replace("Accepted", "Superseded by [2](../0002-caches/index.md)");
    let mdx = format!("import Tabs from '@theme/Tabs';\n\n{}", record(3, "Use tabs"));
    let (world, _) = adopt(&[
        ("docs/adr/README.md", "# All records\n"),
        ("docs/adr/01-frontend/README.md", "# The frontend's records\n"),
        ("docs/adr/0001-queues/README.md", &replaced),
        ("docs/adr/0002-caches/index.md", &record(2, "Use caches")),
        ("docs/adr/0003-tabs.mdx", &mdx),
        ("docs/adr/0004-logs/README.md", &record(4, "Use logs")),
    ]);
    assert_eq!(world.run("list --all --json").json().as_array().unwrap().len(), 4);
    assert_eq!(read(&world, "0001-queues")["superseded_by"], json!(["0002-caches"]));
    assert_eq!(read(&world, "3")["title"], "Use tabs");
    world.run("capture --kind decision --title 'Use files' --body Simple. --promote").success();
    assert_eq!(read(&world, "5")["file"], "docs/adr/0005-use-files.md");
}

#[test]
fn a_status_counts_in_a_code_fence_or_an_html_table_but_not_in_an_example() {
    let by_column = "<table>\n<tr><th>Date</th><td>2024-03-05</td></tr>\n<tr>\n<th>Status</th>\n<td>\n<b>Proposed</b></td></tr>\n</table>";
    let by_row =
        "<table><tr><th>Id</th><th>Status</th></tr><tr><td>1</td><td>Proposed</td></tr></table>";
    for (text, status) in [
        ("```yaml\ndate: 2024-03-05\nstatus: proposed\n```", "proposed"),
        ("## Status\n\n```\nProposed\n```", "proposed"),
        (by_column, "proposed"),
        (by_row, "proposed"),
        ("## Decision\n\n```yaml\nstatus: rejected\n```", "accepted"),
    ] {
        let (world, _) = adopt(&[("adr/0001-queues.md", &format!("# Queues\n\n{text}\n\nWhy.\n"))]);
        assert_eq!(read(&world, "1")["status"], status, "{text}");
        world.run("retire 1 --why Gone.").success();
        let retired = if status == "proposed" { "rejected" } else { "deprecated" };
        assert_eq!(read(&world, "1")["status"], retired, "{text}");
    }
}

#[test]
fn each_package_keeps_its_own_folder_and_numbers() {
    let tool = "project:\n  adrFolder: ./log\n  packages:\n    - name: cart\n      adrFolder: ./cart/log\n";
    let (world, said) = adopt(&[
        (".log4brains.yml", tool),
        ("log/0001-start.md", &record(1, "Use queues")),
        ("cart/log/20240202-expire-baskets.md", "# Expire baskets\n\n- Status: accepted\n"),
        ("till/docs/adr/0001-start.md", &record(1, "Print receipts")),
    ]);
    assert_snapshot!(said, @r"
    Store: .ai/, shared with the team once you commit .ai/kontext.toml
    Decision records: 1 in log/, where new decisions go in its style
    Decision records: 1 in cart/log/
    Decision records: 1 in till/docs/adr/
    ");
    assert_has(&world.run("search baskets").success().stdout, "Expire baskets");
    assert_eq!(read(&world, "till/docs/adr/0001-start")["title"], "Print receipts");
    assert_eq!(world.run("check --strict").success().stdout, "Checked 3 entries: no problems.\n");
}

#[test]
fn a_record_with_an_unknown_status_is_shown_and_can_be_edited() {
    let text =
        "---\nstatus: Signed off\nkind: ADR page\n---\n\n# Cache layers\n\nBuilds were slow.\n";
    let (world, _) = adopt(&[("docs/adr/0001-cache-layers.md", text)]);
    assert_has(&world.run("brief").success().stdout, "Cache layers");
    assert_has(&world.run("check --strict").failure().stdout, "status");
    world.write("docs/adr/0001-cache-layers.md", text.replace("slow", "too slow"));
    world.git("commit -qam Reword");
}

#[test]
fn a_record_that_its_title_and_a_note_retire_is_not_briefed() {
    let old = "---\ntitle: 'ADR001: [superseded] Call partners over SOAP'\n---\n\n:::note[Superseded]\n\n\
        It was superseded by [ADR002](./adr002-rest.md).\n\n:::\n\n## Decision\n\nUse SOAP.\n";
    let new = "---\ntitle: 'ADR002: Call partners over REST'\n---\n\n## Decision\n\nUse REST.\n";
    let (world, _) = adopt(&[("docs/why/adr001-soap.md", old), ("docs/why/adr002-rest.md", new)]);
    let brief = world.run("brief").success().stdout;
    assert!(brief.contains("Use REST") && !brief.contains("Use SOAP"), "{brief}");
    assert_eq!(read(&world, "1")["title"], "Call partners over SOAP");
}

#[test]
fn templates_and_a_folders_own_pages_are_not_decisions() {
    let (blank, real) = (record(0, "Fill me in"), record(1, "Use queues"));
    let names = [
        "0000-adr-template",
        "adr000-template",
        "adr.template",
        "CONTRIBUTING",
        "000-index",
        "_index",
    ];
    let names = names.map(|name| format!("docs/adr/{name}.md"));
    let mut files: Vec<_> = names.iter().map(|name| (&**name, &*blank)).collect();
    files.extend([("docs/adr/templates/short.md", &*blank), ("docs/adr/0001-queues.md", &real)]);
    let (world, _) = adopt(&files);
    assert_eq!(world.run("check").success().stdout, "Checked 1 entry: no problems.\n");
}

#[test]
fn a_projects_prefix_and_its_table_are_read_and_followed() {
    let text = "# Use queues\n\n| | |\n|---|---|\n| Date | 5-March-2024 |\n| Status | Approved |\n\
        | Superseded by: | N/A |\n\n## What\n\nJobs wait in a queue.\n";
    let (world, _) = adopt(&[("docs/adr/SHOP-ADR-0007-use-queues.md", text)]);
    let entry = read(&world, "7");
    assert_eq!([&entry["gist"], &entry["date"]], ["Jobs wait in a queue.", "2024-03-05"]);
    decide(&world, "Use streams", "--supersedes 7 --promote");
    assert_has(&world.read("docs/adr/SHOP-ADR-0008-use-streams.md"), "# Use streams");
    assert_eq!(read(&world, "7")["status"], "superseded");
}

#[test]
fn a_promoted_record_keeps_every_key() {
    let (world, _) = adopt(&[("docs/adr/0001-queues.md", &record(1, "Use queues"))]);
    decide(&world, "Retry twice", "--when 'A job fails' --importance 5 --tags jobs --promote");
    let text = world.read("docs/adr/0002-retry-twice.md");
    assert!(text.starts_with("# 2. Retry twice\n"), "{text}");
    let layout = Layout { adr: Some("docs/adr".into()), ..Layout::default() };
    let entry = layout.parse("docs/adr/0002-retry-twice.md", text.as_bytes()).unwrap();
    assert_eq!((entry.importance(), entry.when.as_deref()), (5, Some("A job fails")));
}

#[test]
fn a_record_without_paths_governs_the_existing_files_that_it_names() {
    let text = "# 1. Use queues\n\nJobs (src/jobs.rs:12) and/or `src/later.rs` use [it](../../lib/queue).\n\
        All of `src/` may.\n\n```\ncat src/sample.rs\n```\n";
    let files =
        ["src/jobs.rs", "src/sample.rs", "src/other.rs", "lib/queue/mod.rs", "cart/src/a.rs"];
    let mut files = files.map(|file| (file, "")).to_vec();
    files.push(("docs/adr/0001-queues.md", text));
    files.push(("docs/adr/0002-b.md", "# 2. Stated\n\nPaths: `lib`\n\nNot like `src/other.rs`.\n"));
    files.push(("cart/docs/adr/0001-c.md", "# 1. Baskets\n\nSee `src/a.rs`.\n"));
    let (world, _) = adopt(&files);
    assert_eq!(read(&world, "0001-queues")["paths"], json!(["lib/queue", "src/jobs.rs"]));
    assert_eq!(read(&world, "0001-c")["paths"], json!(["cart/src/a.rs"]));
    assert_has(&world.run("why src/jobs.rs").success().stdout, "Use queues");
    assert!(!world.run("why src/other.rs").stdout.contains("Stated"));
    world.run("check --strict").success();

    world.write("src/later.rs", "");
    assert_has(&world.run("why src/later.rs").success().stdout, "Use queues");
}

#[test]
fn an_old_duplicate_number_blocks_no_edit_and_names_both_records() {
    let (queues, caches) = (record(9, "Use queues"), record(9, "Use caches"));
    let (world, _) = adopt(&[("docs/adr/0009-a.md", &queues), ("docs/adr/0009-b.md", &caches)]);
    world.write("docs/adr/0009-a.md", queues + "\nA further line.\n");
    world.git("add docs");
    world.run("check --staged").success();
    assert!(world.run("read 9").failure().stderr.contains("0009-a, 0009-b"));
}

#[test]
fn an_ignored_store_is_reported() {
    let (_, said) = adopt(&[(".gitignore", "target\n.ai/\n")]);
    assert_snapshot!(said, @"Store: .ai/, which git ignores by .gitignore:2; take that rule out to share it");
}

#[test]
fn what_another_tool_keeps_in_the_store_is_left_unread() {
    let (world, said) = adopt(&[
        (".ai/plans/export.md", "# Plan for the export page\n\nFirst add a button.\n"),
        (".ai/prd.md", "# Requirements\n"),
        (".ai/conventions/md.md", "# Wrap Markdown at 100 columns\n\nDiffs stay small.\n"),
    ]);
    assert_snapshot!(said, @r"
    Store: .ai/, shared with the team once you commit .ai/kontext.toml
    Not read: .ai/plans, .ai/prd.md, which the store already held (see store.exclude)
    ");
    assert_eq!(world.run("check").success().stdout, "Checked 1 entry: no problems.\n");
    assert!(!world.run("brief").success().stdout.contains("export page"));
}
