//! What the health page says about each part of kontext.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::StatusSection;
use crate::adapters::{self, Outbox};
use crate::cli::output::dim;
use crate::config::{ConfigScope, Layer};
use crate::connect::autopilot::Autopilot;
use crate::connect::hooks::Fault;
use crate::git::Repo;
use crate::knowledge::{Inbox, Problem, Store};
use crate::privacy::mask;
use crate::privacy::switch::off_switch;
use crate::project::Project;
use crate::recall::{Recall, RecallCount};
use crate::sources::threads::{self, SearchedFolder};
use crate::state::State;
use crate::wording::{count, from_home};
use crate::{commit, connect, error};

/// The rest are one command away.
const PROBLEMS_SHOWN: usize = 5;
/// `--json` and the dashboard have them all.
const RECALLS_SHOWN: usize = 3;

pub fn repository(project: &Project) -> StatusSection {
    let off = off_switch(&project.dir);
    let switched_off =
        |switch| format!("switched off by {switch}: nothing is saved or distilled unattended");
    let warnings = off.map(switched_off).into_iter().collect();
    let Some(repo) = &project.repo else {
        let lines = vec![format!("none: {} is not in a git repository", from_home(&project.dir))];
        return StatusSection { lines, warnings, ..StatusSection::default() };
    };
    let (slug, worktrees) = (repo.slug(), repo.worktrees().len());
    let line = format!(
        "{} · slug {slug} · {}",
        from_home(&repo.root),
        count(worktrees, "worktree", "worktrees")
    );
    let facts = json!({"root": repo.root.to_string_lossy(), "slug": slug, "worktrees": worktrees, "switched_off_by": off});
    StatusSection { facts, lines: vec![line], warnings, ..StatusSection::default() }
}

pub fn config(project: &Project, mut errors: Vec<String>) -> Result<StatusSection> {
    let (config, layers) = (&project.config, Layer::all(project.repo.as_ref())?);
    let line = |Layer { scope, path }: &Layer| {
        let scope = match scope {
            ConfigScope::Team => "team",
            ConfigScope::User => "user",
            ConfigScope::Repository => "repository",
            ConfigScope::Clone => "clone",
        };
        let line = format!("{scope:10}  {}", from_home(path));
        if path.exists() { line } else { dim(line + " (no such file)") }
    };
    let described = |Layer { scope, path }: &Layer| json!({"scope": scope, "path": path.to_string_lossy(), "exists": path.exists()});
    errors.extend(config.ensure_no_typos().err().as_ref().map(error::describe));
    Ok(StatusSection {
        facts: json!({
            "layers": layers.iter().map(described).collect::<Vec<_>>(),
            "trust": config.team.as_ref().map(|team| team.trust),
        }),
        lines: layers.iter().map(line).collect(),
        warnings: config.ignored.clone(),
        errors,
    })
}

pub fn masking(project: &Project) -> StatusSection {
    let secrets = &project.config.secrets;
    let (patterns, names, allowed) =
        (secrets.redact.len(), secrets.names.len(), secrets.allow.len());
    let bad = mask::bad_patterns(secrets);
    let named = |bad: &mask::BadPattern| {
        format!(
            "the pattern `{}` in {} does not compile: {}",
            bad.pattern,
            bad.file.display(),
            bad.reason
        )
    };
    let described = |bad: &mask::BadPattern| json!({"pattern": bad.pattern, "file": bad.file.to_string_lossy(), "reason": bad.reason});
    let mut errors: Vec<_> = bad.iter().map(named).collect();
    if errors.is_empty() {
        errors.extend(mask::Masker::new(secrets).err().map(|error| error.to_string()));
    }
    StatusSection {
        facts: json!({
            "patterns": patterns, "names": names, "allowed": allowed,
            "bad_patterns": bad.iter().map(described).collect::<Vec<_>>(),
        }),
        lines: vec![format!(
            "built-in rules · {} · {} · {}",
            count(patterns, "pattern", "patterns"),
            count(names, "name", "names"),
            count(allowed, "exception", "exceptions")
        )],
        errors,
        ..StatusSection::default()
    }
}

pub fn model(project: &Project) -> StatusSection {
    let config = &project.config;
    let choice = match adapters::choose(project, None, None) {
        Ok(choice) => choice,
        Err(error) => {
            // Having several and picking one with --llm each time is a way to work, not a fault.
            let models = config.adapters.values().filter(|adapter| adapter.is_model()).count();
            let (mut section, is_open) =
                (StatusSection::default(), config.llm.is_none() && models > 1);
            let list = if is_open { &mut section.warnings } else { &mut section.errors };
            list.push(error::describe(&error));
            return section;
        }
    };
    let destination = choice.model.as_ref().map(|model| model.destination());
    let goes = destination.map_or("sends nothing".to_owned(), |to| format!("sends to {to}"));
    let accepted = if choice.is_chosen() { Vec::new() } else { adapters::accepted(project) };
    let mut lines = vec![format!("{} · {} · {goes}", choice.name(), choice.reason)];
    lines.extend(accepted.iter().map(|name| format!("{name} · {}", adapters::Reason::Accepted)));
    let facts = json!({"name": choice.name(), "reason": choice.reason, "destination": destination, "accepted": accepted});
    StatusSection { facts, lines, ..StatusSection::default() }
}

pub fn store(project: &Project) -> Result<StatusSection> {
    let recall = Recall::open(project)?;
    let (store, stale) = (recall.store(), recall.stale_entries().len());
    let (layout, entries) = (store.layout(), store.entries().len());
    let state = match (layout.is_set_up(), layout.is_private) {
        _ if recall.ensure_checked_out().is_err() => {
            "not checked out: run `git sparse-checkout add .ai`"
        }
        (false, _) => "not set up: run `kontext init`",
        (_, true) => "private",
        (_, false) => "shared",
    };
    let mut folders = layout.folders();
    if layout.is_private {
        folders.insert(0, &layout.dir);
    }
    let mut lines =
        vec![format!("{} · {} · {state}", folders.join(", "), count(entries, "entry", "entries"))];
    if stale > 0 {
        lines.push(format!("{stale} stale: `kontext list --stale` says why"));
    }
    Ok(StatusSection {
        facts: json!({"folders": folders, "set_up": layout.is_set_up(), "private": layout.is_private, "entries": entries, "stale": stale}),
        lines,
        warnings: first_few(store.problems(), "kontext check"),
        ..StatusSection::default()
    })
}

pub fn inbox(project: &Project) -> Result<StatusSection> {
    let listing = Inbox::open(project)?.list();
    let (waiting, promoted) = (listing.candidates.len(), listing.promoted.len());
    let mut warnings = first_few(&listing.problems, "kontext inbox");
    warnings.extend(project.state()?.database_if_present().err().as_ref().map(error::describe));
    Ok(StatusSection {
        facts: json!({"candidates": waiting, "promoted": promoted}),
        lines: vec![format!("{waiting} to review · {promoted} promoted and not yet committed")],
        warnings,
        ..StatusSection::default()
    })
}

pub fn hooks(project: &Project) -> Result<StatusSection> {
    let health = commit::hooks::health(project.repo()?)?;
    Ok(StatusSection {
        facts: json!(health),
        lines: vec![health.to_string()],
        ..StatusSection::default()
    })
}

pub fn outbox(project: &Project) -> Result<StatusSection> {
    let summary = Outbox::of(project)?.summary()?;
    let mut section = StatusSection { facts: json!(summary), ..StatusSection::default() };
    let list = if summary.set_aside > 0 { &mut section.warnings } else { &mut section.lines };
    list.push(summary.to_string());
    Ok(section)
}

pub fn agents(repo: &Repo) -> StatusSection {
    let scopes = [
        (connect::ClientScope::Personal, "", ""),
        (connect::ClientScope::Shared, " (shared)", " --shared"),
    ];
    let (mut connected, mut names) = (Vec::new(), Vec::new());
    let (mut incomplete, mut warnings) = (Vec::new(), Vec::new());
    for client in connect::Client::ALL {
        let name = client.name();
        for (scope, mark, flag) in scopes {
            if !client.is_connected(scope, repo) {
                continue;
            }
            connected.push(json!({"client": client, "scope": scope}));
            names.push(format!("{name}{mark}"));
            let missing = client.missing_hooks(scope, repo);
            if !missing.is_empty() {
                warnings.push(format!(
                    "{name}{mark} lacks kontext's current hooks for {}: run `kontext connect {name}{flag}`",
                    missing.join(", ")
                ));
                incomplete.push(json!({"client": client, "scope": scope, "events": missing}));
            }
        }
    }
    if names.is_empty() {
        names.push("none connected: `kontext connect --help` lists the clients".to_owned());
    }
    let fault = Fault::last(&State::of(repo));
    warnings.extend(fault.iter().map(Fault::to_string));
    StatusSection {
        facts: json!({"connected": connected, "missing_hooks": incomplete, "last_hook_error": fault}),
        lines: vec![names.join(" · ")],
        warnings,
        ..StatusSection::default()
    }
}

pub fn recalls(project: &Project) -> Result<StatusSection> {
    let store = Store::open(project)?;
    let in_force: HashMap<_, _> =
        store.in_force().map(|entry| (entry.id.clone(), entry.title.clone())).collect();
    let mut counts = RecallCount::all(&project.state()?)?;
    counts.retain(|it| in_force.contains_key(&it.id));
    let mut lines = vec![format!(
        "{} of {} in force given to an agent in this clone",
        counts.len(),
        count(in_force.len(), "entry", "entries")
    )];
    for RecallCount { id, at_start, matched, refused, .. } in counts.iter().take(RECALLS_SHOWN) {
        let title = &in_force[id];
        lines.push(format!(
            "{matched} matched · {refused} refused · {at_start} at a start · {title}"
        ));
    }
    let facts = json!({"entries": counts, "never_recalled": in_force.len() - counts.len()});
    Ok(StatusSection { facts, lines, ..StatusSection::default() })
}

pub fn autopilot(repo: &Repo) -> Result<StatusSection> {
    let log = Autopilot::of(repo).log()?;
    let (lines, warnings) = (vec![log.to_string()], Vec::from_iter(log.failure()));
    Ok(StatusSection { facts: log.facts(), lines, warnings, ..StatusSection::default() })
}

pub fn threads(project: &Project) -> StatusSection {
    let status = threads::status(project);
    let line = |agent: &str, path: &Path, found: Option<String>| match found {
        Some(found) => format!("{agent:10}  {} · {found}", from_home(path)),
        None => dim(format!("{agent:10}  {} (not there)", from_home(path))),
    };
    let place = |SearchedFolder { agent, path, exists, total, here }: &SearchedFolder| {
        let found = format!("{} here, of {total}", count(*here, "thread", "threads"));
        line(agent.name(), path, exists.then_some(found))
    };
    let superset = &status.superset;
    let workspaces = format!("{} here", count(superset.workspaces, "workspace", "workspaces"));
    let workspaces = (superset.path.as_ref())
        .map(|path| line("superset", path, (superset.databases > 0).then_some(workspaces)));
    StatusSection {
        facts: serde_json::to_value(&status).unwrap_or_default(),
        lines: status.places.iter().map(place).chain(workspaces).collect(),
        warnings: status.problems,
        ..StatusSection::default()
    }
}

fn first_few(problems: &[Problem], command: &str) -> Vec<String> {
    let more = problems.len().checked_sub(PROBLEMS_SHOWN).filter(|more| *more > 0);
    let shown = problems.iter().take(PROBLEMS_SHOWN).map(Problem::to_string);
    shown.chain(more.map(|more| format!("{more} more: `{command}` lists them"))).collect()
}
