use std::time::Instant;

use super::*;
use crate::world::kill_rounds;

#[test]
fn twenty_captures_and_then_twenty_promotions_at_once_all_survive() {
    let world = with_store();
    world.write(".ai/kontext.toml", "[store]\nadr = 'adr'\n");
    let ids: Vec<String> = std::thread::scope(|scope| {
        let captures = [(); 20].map(|()| scope.spawn(|| decide(&world, "The same title", "")));
        captures.map(|capture| capture.join().unwrap()).into()
    });
    assert_eq!(world.inbox().len(), 20);
    std::thread::scope(|scope| {
        for id in &ids {
            scope.spawn(|| world.run(&["promote ", id].concat()).success());
        }
    });
    assert_eq!(world.run("check --staged").success().stdout, "Checked 20 entries: no problems.\n");
}

#[test]
fn a_kill_at_any_point_loses_nothing_and_leaves_nothing_half_written() {
    let rounds = kill_rounds();
    let (world, mut rng) = (with_store(), fastrand::Rng::with_seed(6));
    let started = Instant::now();
    let mut previous = decide(&world, "Step 0", "--promote");
    let usual = started.elapsed();
    for round in 1..=rounds {
        let (title, mut delay) = (format!("Step {round}"), || usual.mul_f64(rng.f64() * 1.2));
        let flags = format!("--supersedes {previous}");
        let capture = format!("capture --kind decision --title '{title}' --body Why. {flags}");
        let is_acknowledged = world.cut_short(&capture, delay());
        if world.inbox().is_empty() {
            assert!(!is_acknowledged);
            decide(&world, &title, &flags);
        }
        let id = world.inbox()[0]["id"].as_str().unwrap().to_owned();

        world.cut_short(&format!("promote {id}"), delay());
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
