//! Running something repeatedly, and its median time and peak memory.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::Result;

const MAX_RUNS: usize = 2000;
const MIN_RUNS: usize = 3;
/// Something that takes this long is not repeated merely to reach `MIN_RUNS`.
const PATIENCE: Duration = Duration::from_secs(40);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub time: Duration,
    /// Of the largest process, in bytes.
    pub memory: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    pub median: Duration,
    pub peak_memory: Option<u64>,
    pub runs: usize,
}

#[derive(Clone, Copy)]
pub struct Meter {
    pub budget: Duration,
}

impl Meter {
    pub fn repeat(self, mut run: impl FnMut() -> Result<Sample>) -> Result<Measurement> {
        let started = Instant::now();
        let mut samples = vec![run()?];
        while samples.len() < MAX_RUNS
            && started.elapsed() < if samples.len() < MIN_RUNS { PATIENCE } else { self.budget }
        {
            samples.push(run()?);
        }
        samples.sort_by_key(|sample| sample.time);
        let [low, high] = [samples.len() - 1, samples.len()].map(|twice| samples[twice / 2].time);
        Ok(Measurement {
            median: (low + high) / 2,
            peak_memory: samples.iter().filter_map(|sample| sample.memory).max(),
            runs: samples.len(),
        })
    }
}

/// Times a whole process. One that ends with any status but those `accepted` is an error, so
/// that a quick failure is never taken for a quick answer.
pub fn process(command: &mut Command, accepted: &[i32]) -> Result<Sample> {
    let mut errors = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.try_clone()?);
    let started = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let time = started.elapsed();
    if ended.status.code().is_some_and(|code| accepted.contains(&code)) {
        return Ok(Sample { time, memory: Some(ended.rusage.maxrss) });
    }
    let mut said = Vec::new();
    errors.rewind()?;
    errors.take(200).read_to_end(&mut said)?;
    Err(format!("{}: {}", ended.status, String::from_utf8_lossy(&said).lines().next().unwrap_or_default()).into())
}

/// What a command prints.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().map_err(|cause| format!("{command:?}: {cause}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr).trim()).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_is_the_median_time_and_the_largest_memory() {
        let mut samples = [(30, 5), (10, 9), (11, 7)].into_iter();
        let measured = Meter { budget: Duration::ZERO }.repeat(|| {
            let (millis, bytes) = samples.next().ok_or("too many runs")?;
            Ok(Sample { time: Duration::from_millis(millis), memory: Some(bytes) })
        });
        let expected = Measurement { median: Duration::from_millis(11), peak_memory: Some(9), runs: 3 };
        assert_eq!(measured.unwrap(), expected);
    }
}
