//! The answer to `search`.

use kenning_engine::query::search::SearchAnswer;

use super::{Render, symbol_row};
use crate::screen::Screen;

impl Render for SearchAnswer {
    fn render(&self, screen: &mut Screen) {
        if self.results.is_empty() {
            screen.note("Nothing matches; try other words, or fewer filters");
        }
        screen.table("", self.results.iter().map(|found| symbol_row(screen, &found.symbol)).collect());
        screen.more(self.truncated.of("results"));
    }
}
