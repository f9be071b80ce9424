use std::os::unix::fs::PermissionsExt;

use crate::world::{World, finish, token};

const PAGE: &str = ".git/kontext/dashboard.html";
const MARKUP: &str = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)>";

fn shop() -> World {
    let world = World::new();
    world.record("round-half-up", "date: 2026-01-05", "Simple.");
    let body = format!("**Banks** do. [a](javascript:x) ![b](https://b.example/b.png) {MARKUP}");
    let front = format!("date: 2026-02-07\nsupersedes: [round-half-up]\nauthor: \"{MARKUP}\"");
    world.record("round-half-even", &front, &body);
    world.propose("cache-carts", &format!("evidence: [\"one minute {MARKUP}\"]"), "Briefly.");
    let send = r#"{"when":"2026-03-01T10:00:00Z","adapter":"mine","to":"my-model","bytes":2048,"hash":"ab12"}"#;
    world.write(".git/kontext/audit.jsonl", send);
    world
}

#[test]
fn the_page_is_one_private_file_in_which_text_cannot_become_markup() {
    let world = shop();
    let url = world.run("dashboard").success().stdout;
    assert_eq!(world.steady(&url), format!("file://<world>/shop/{PAGE}\n"));
    assert_eq!(world.repo.join(PAGE).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let page = world.read(PAGE);
    for expected in ["default-src 'none'", "round half even", "one minute", "my-model"] {
        assert!(page.contains(expected), "{expected}");
    }
    assert_eq!((page.matches("</script").count(), page.matches("<img").count()), (2, 0));
}

#[test]
fn the_page_shows_neither_the_remote_nor_a_secret() {
    let world = World::new();
    world.git("remote add origin git@git.example:big-client/shop.git");
    let token = token();
    world.record(
        "deploy",
        "",
        &format!("Use {token} at https://git.example/big-client/shop/pull/7."),
    );
    world.run("dashboard").success();
    let page = world.read(PAGE);
    for hidden in ["git.example", "big-client", &token] {
        assert!(!page.contains(hidden), "{hidden}");
    }
}

#[test]
fn a_refresh_follows_the_entries_the_commits_and_the_masking() {
    let world = shop();
    let refreshed = || {
        kontext::dashboard::refresh(&world.without_settings()).unwrap();
        world.read(PAGE)
    };
    assert!(refreshed().contains("[\"uncommitted\"]"));
    world.commit_all("Record");
    assert!(!refreshed().contains("[\"uncommitted\"]"));
    world.record("mirror", "", "See https://git.example/big-client/shop/pull/7.");
    assert!(refreshed().contains("big-client") && refreshed().contains("big-client"));
    world.git("remote add origin git@git.example:big-client/shop.git");
    assert!(!refreshed().contains("big-client"));
}

/// What the page has drawn at `fragment`, after `script` has run in it.
fn drawn(world: &World, fragment: &str, script: &str) -> String {
    let path = std::env::var_os("PATH").unwrap();
    let mut places = std::env::split_paths(&path).map(|dir| dir.join("chromium"));
    let chromium = places.find(|file| file.is_file()).expect("chromium is on PATH");
    let page = world.read(PAGE).replace("</script>\n</body>", &format!("{script}</script></body>"));
    let file = world.write("../page.html", page);
    let mut browser = world.command("env");
    browser.arg("PATH=/usr/bin:/bin").arg(chromium);
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", world.root.join("browser").display()));
    browser.args(["--enable-logging=stderr", "--dump-dom"]);
    browser.arg(format!("file://{}#{fragment}", file.display()));
    let outcome = finish(browser, b"").success();
    assert!(!outcome.stderr.contains(":CONSOLE"), "{}", outcome.stderr);
    assert!(outcome.stdout.contains("<title>shop · kontext</title>"));
    let main = outcome.stdout.split_once("<main").unwrap().1.split_once("</main>").unwrap().0;
    for active in ["<img", "<script", "href=\"javascript"] {
        assert!(!main.contains(active), "{main}");
    }
    main.to_owned()
}

#[test]
#[ignore = "needs chromium on PATH"]
fn a_browser_draws_and_filters_every_section() {
    let world = shop();
    world.run("dashboard").success();
    let timeline = drawn(&world, "timeline", "");
    assert_eq!(timeline.matches("<article").count(), 2);
    assert!(timeline.contains("<strong>Banks</strong>") && timeline.contains("&lt;img src=x"));
    assert!(timeline.contains("href=\"#timeline/round-half-up\""));
    let typing =
        "byId('filter').value = 'BANKS'; byId('filter').dispatchEvent(new Event('input'));";
    assert_eq!(drawn(&world, "timeline", typing).matches("<article").count(), 1);
    assert!(drawn(&world, "inbox", "").contains("one minute &lt;/script&gt;"));
    assert!(drawn(&world, "sent", "").contains("mine → my-model"));
}
