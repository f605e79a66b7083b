//! One line on the terminal that shows how far an index has come.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use kenning_engine::project::{OnProgress, Progress};

const REDRAW_EVERY: Duration = Duration::from_millis(50);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Default)]
pub struct ProgressLine {
    drawn_at: Mutex<Option<Instant>>,
}

impl ProgressLine {
    /// Shows the progress of `work` if standard error is a terminal, and clears it afterwards.
    pub fn during<T>(work: impl FnOnce(OnProgress) -> T) -> T {
        if !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return work(&|_| {});
        }
        let line = Self::default();
        let result = work(&|progress| line.update(progress));
        if line.drawn_at.lock().is_ok_and(|drawn_at| drawn_at.is_some()) {
            draw("");
        }
        result
    }

    fn update(&self, progress: Progress) {
        let Ok(mut drawn_at) = self.drawn_at.try_lock() else { return };
        let text = match progress {
            Progress::Parsing { .. } if drawn_at.is_some_and(|at| at.elapsed() < REDRAW_EVERY) => return,
            Progress::Parsing { done, total } => format!("parsing {done} of {total} files"),
            Progress::Waiting => "waiting for another kenning to finish indexing".to_owned(),
            Progress::Scanning => "finding files".to_owned(),
            Progress::Resolving => "resolving names".to_owned(),
            Progress::Writing => "writing the index".to_owned(),
        };
        *drawn_at = Some(Instant::now());
        draw(&text);
    }
}

fn draw(text: &str) {
    // Progress that cannot be shown is no reason to stop the work.
    let _ = io::stderr().write_all(format!("{CLEAR_LINE}{text}").as_bytes());
}
