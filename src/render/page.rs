//! Sentences and tables, for a terminal or as Markdown.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::Format;
use super::escape::{code_block, line, markdown, printable};

#[derive(Default)]
pub struct Page(Vec<Block>);

enum Block {
    Sentence(String),
    Code(String),
    Table(Vec<Vec<String>>),
}

impl Page {
    pub fn sentence(mut self, text: impl Into<String>) -> Self {
        self.0.push(Block::Sentence(text.into()));
        self
    }

    /// Text to be copied or read line by line.
    pub fn code(mut self, text: impl Into<String>) -> Self {
        self.0.push(Block::Code(text.into()));
        self
    }

    /// Shows the first `most` rows. A table with no rows is left out.
    pub fn table<const N: usize>(
        mut self,
        heads: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
        most: usize,
    ) -> Self {
        let mut rows = rows.into_iter();
        let table = [heads.map(String::from)].into_iter().chain(rows.by_ref().take(most)).map(Vec::from).collect_vec();
        self.0.extend((table.len() > 1).then_some(Block::Table(table)));
        match rows.count() {
            0 => self,
            more => self.sentence(format!("and {more} more (--all shows them)")),
        }
    }

    pub fn render(&self, format: Format) -> String {
        let block = |block: &Block| match (block, format) {
            (Block::Sentence(text), Format::Markdown) => markdown(text),
            (Block::Sentence(text), _) => line(text),
            (Block::Code(text), Format::Markdown) => code_block(text).trim_end().into(),
            (Block::Code(text), _) => printable(text).lines().map(|line| format!("    {line}")).join("\n"),
            (Block::Table(rows), Format::Markdown) => markdown_table(rows),
            (Block::Table(rows), _) => aligned(rows),
        };
        self.0.iter().map(block).join("\n\n") + "\n"
    }
}

fn markdown_table(rows: &[Vec<String>]) -> String {
    let mut lines =
        rows.iter().map(|row| format!("| {} |", row.iter().map(|cell| markdown(cell)).join(" | "))).collect_vec();
    lines.insert(1, "|---".repeat(rows[0].len()) + "|");
    lines.join("\n")
}

/// A column with nothing in it is left out.
fn aligned(rows: &[Vec<String>]) -> String {
    let rows = rows.iter().map(|row| row.iter().map(|cell| line(cell)).collect_vec()).collect_vec();
    let filled = (0..rows[0].len()).filter(|&column| rows[1..].iter().any(|row| !row[column].is_empty()));
    let widths =
        filled.map(|column| (column, rows.iter().map(|row| row[column].width()).max().unwrap_or(0))).collect_vec();
    let padded = |row: &Vec<String>| {
        widths.iter().map(|&(column, width)| row[column].clone() + &" ".repeat(width - row[column].width())).join("  ")
    };
    rows.iter().map(|row| padded(row).trim_end().to_owned()).join("\n")
}
