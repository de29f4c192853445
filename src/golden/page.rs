//! Paragraphs and tables, for a terminal or in Markdown.

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::render::escape;

const BOLD: Style = Style::new().bold();

pub struct Page {
    markdown: bool,
    blocks: Vec<String>,
}

impl Page {
    pub fn new(markdown: bool) -> Self {
        Self { markdown, blocks: Vec::new() }
    }

    pub fn heading(&mut self, text: &str) {
        let text = self.escaped(text);
        self.blocks.push(if self.markdown { format!("### {text}") } else { format!("{BOLD}{text}{BOLD:#}") });
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) {
        let lines = lines.into_iter().map(|line| self.escaped(&line)).join(if self.markdown { "  \n" } else { "\n" });
        self.blocks.extend((!lines.is_empty()).then_some(lines));
    }

    /// The first row is the header. A table with no other row is left out.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let rows = rows.into_iter().map(|row| row.iter().map(|cell| self.escaped(cell)).collect_vec()).collect_vec();
        let [header, _, ..] = rows.as_slice() else { return };
        let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max();
        let widths = (0..header.len()).filter_map(widest).collect_vec();
        let padded = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - cell.width());
        let mut lines = rows.iter().map(|row| row.iter().zip(&widths).map(padded).collect_vec()).collect_vec();
        self.blocks.push(if self.markdown {
            lines.insert(1, vec!["---".into(); widths.len()]);
            lines.iter().map(|cells| format!("| {} |", cells.join(" | "))).join("\n")
        } else {
            lines.iter().map(|cells| format!("  {}", cells.join("  ").trim_end())).join("\n")
        });
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }

    fn escaped(&self, text: &str) -> String {
        if self.markdown { escape::markdown(text) } else { escape::line(text) }
    }
}
