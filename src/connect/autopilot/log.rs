//! What the autopilot was told, and what it has done.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wording::count;

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    /// `None` while it is off.
    pub orders: Option<Orders>,
    /// In UTC, so that cron and a terminal agree on it.
    day: String,
    pub calls_today: usize,
    pub runs: usize,
    pub last_run: Option<LastRun>,
    /// Runs in a row.
    pub failures: usize,
    /// Candidates that no thread's start has mentioned yet.
    pub(super) unannounced: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Orders {
    /// Threads that have been quiet since before this are left alone.
    pub since: Timestamp,
    pub llm: Option<String>,
    pub daily_calls: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LastRun {
    pub ended: Timestamp,
    pub threads: usize,
    pub calls: usize,
    pub candidates: Vec<String>,
    /// Threads that the daily cap left for later.
    pub waiting: usize,
    pub error: Option<String>,
}

impl Log {
    /// With the count of calls started afresh on a new day.
    pub(super) fn on(self, now: Timestamp) -> Self {
        let day = now.strftime("%F").to_string();
        if day == self.day { self } else { Self { day, calls_today: 0, ..self } }
    }

    /// For `--json`.
    pub fn facts(&self) -> Value {
        let Self { orders, calls_today, runs, last_run, failures, .. } = self;
        json!({
            "on": orders.is_some(), "settings": orders, "calls_today": calls_today, "runs": runs,
            "last_run": last_run, "failures": failures,
        })
    }

    /// Why the last run failed, while that still matters.
    pub fn failure(&self) -> Option<String> {
        let error = self.last_run.as_ref()?.error.as_ref().filter(|_| self.failures > 0)?;
        Some(format!("{} failed: {error}", count(self.failures, "run", "runs in a row")))
    }

    pub(super) fn calls_left(&self) -> usize {
        self.orders.as_ref().map_or(0, |it| it.daily_calls.saturating_sub(self.calls_today))
    }

    /// Books up to `wanted` calls before they are made, so that a crash cannot forget them.
    pub(super) fn reserve(&mut self, wanted: usize) -> (usize, String) {
        let granted = wanted.min(self.calls_left());
        self.calls_today += granted;
        (granted, self.day.clone())
    }

    pub(super) fn refund(&mut self, calls: usize, day: &str) {
        if day == self.day {
            self.calls_today = self.calls_today.saturating_sub(calls);
        }
    }

    pub(super) fn enter(&mut self, run: &LastRun) {
        self.runs += 1;
        self.failures = if run.error.is_some() { self.failures + 1 } else { 0 };
        self.unannounced.extend(run.candidates.iter().cloned());
        self.last_run = Some(run.clone());
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(Orders { since, daily_calls, .. }) = &self.orders else {
            return f.write_str("off");
        };
        let (since, calls) = (since.strftime("%F %R UTC"), self.calls_today);
        write!(f, "on, for threads active since {since} · {calls} of {daily_calls} calls today")?;
        match &self.last_run {
            Some(run) => write!(f, "\nlast run {}: {run}", run.ended.strftime("%F %R UTC")),
            None => Ok(()),
        }
    }
}

impl fmt::Display for LastRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (threads, calls) =
            (count(self.threads, "thread", "threads"), count(self.calls, "call", "calls"));
        write!(
            f,
            "{threads} · {calls} · {}",
            count(self.candidates.len(), "candidate", "candidates")
        )?;
        if self.waiting > 0 {
            write!(f, " · {} left for later", self.waiting)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cap_starts_afresh_each_day_and_yesterdays_refund_does_not_raise_it() {
        let [evening, morning] =
            ["2026-03-01T23:59Z", "2026-03-02T00:01Z"].map(|it| it.parse().unwrap());
        let orders = Some(Orders { since: evening, llm: None, daily_calls: 5 });
        let mut log = Log { orders, ..Log::default() }.on(evening);
        let (granted, yesterday) = log.reserve(9);
        assert_eq!((granted, log.calls_left()), (5, 0));

        let mut log = log.on(morning);
        log.reserve(2);
        log.refund(4, &yesterday);
        assert_eq!(log.calls_left(), 3);
    }
}
