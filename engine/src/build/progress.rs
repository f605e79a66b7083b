//! Tells the caller how far a build has come.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Parse,
    Resolve,
    Write,
}

/// Reported from many threads, so not always in order.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
}

/// Counts the steps of one stage.
pub(super) struct Meter<'a> {
    report: Option<&'a (dyn Fn(Progress) + Sync)>,
    stage: Stage,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Meter<'a> {
    pub fn start(stage: Stage, total: usize, options: &Options<'a>) -> Self {
        let meter = Self { report: options.progress, stage, done: AtomicUsize::new(0), total };
        meter.step();
        meter
    }

    pub fn step(&self) {
        if let Some(report) = self.report {
            report(Progress { stage: self.stage, done: self.done.fetch_add(1, Ordering::Relaxed), total: self.total });
        }
    }
}
