use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

#[test]
fn twenty_captures_and_then_twenty_promotions_at_once_all_survive() {
    let world = with_store();
    world.write(".ai/kontext.toml", "[store]\nadr = 'adr'\n");
    let ids: Vec<String> = std::thread::scope(|scope| {
        let captures = [(); 20].map(|()| scope.spawn(|| decide(&world, "The same title", "")));
        captures.map(|capture| capture.join().unwrap()).into()
    });
    assert_eq!(waiting(&world).len(), 20);
    std::thread::scope(|scope| {
        for id in &ids {
            scope.spawn(|| world.run(&["promote ", id].concat()).success());
        }
    });
    assert_eq!(world.run("check --staged").success().stdout, "Checked 20 entries: no problems.\n");
}

/// Kills `args` after `delay`. True if it had succeeded by then.
fn cut_short(world: &World, args: &str, delay: Duration) -> bool {
    let mut child =
        world.kontext(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(delay);
    child.kill().unwrap();
    let is_done = child.wait().unwrap().success();
    // A `git add` that it started runs on.
    while world.repo.join(".git/index.lock").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    is_done
}

/// `KILL_ROUNDS` asks for more rounds.
#[test]
fn a_kill_at_any_point_loses_nothing_and_leaves_nothing_half_written() {
    let rounds = std::env::var("KILL_ROUNDS").map_or(10, |rounds| rounds.parse().unwrap());
    let (world, mut rng) = (with_store(), fastrand::Rng::with_seed(6));
    let started = Instant::now();
    let mut previous = decide(&world, "Step 0", "--promote");
    let usual = started.elapsed();
    for round in 1..=rounds {
        let (title, mut delay) = (format!("Step {round}"), || usual.mul_f64(rng.f64() * 1.2));
        let flags = format!("--supersedes {previous}");
        let capture = format!("capture --kind decision --title '{title}' --body Why. {flags}");
        let is_acknowledged = cut_short(&world, &capture, delay());
        if waiting(&world).is_empty() {
            assert!(!is_acknowledged);
            decide(&world, &title, &flags);
        }
        let id = waiting(&world)[0]["id"].as_str().unwrap().to_owned();

        cut_short(&world, &format!("promote {id}"), delay());
        world.run("check").success();
        world.run(&format!("promote {id}")).success();
        assert_eq!(world.git("ls-files --others --modified"), "");
        assert_eq!(names_in(&world, ".ai/decisions").len(), round + 1);
        assert!(
            world
                .read(format!(".ai/decisions/{previous}.md"))
                .contains(&format!("superseded_by: {id}\n"))
        );
        previous = id;
    }
    assert_eq!(world.run("inbox").success().stderr, "");
}
