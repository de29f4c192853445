//! Headings, sentences and tables, for a terminal or as Markdown.

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::Format;
use super::escape::{code_block, line, markdown, printable};

const BOLD: Style = Style::new().bold();

#[derive(Default)]
pub struct Page(Vec<Block>);

enum Block {
    Heading(String),
    Sentences(Vec<String>),
    Code(String),
    Table(Vec<Vec<String>>),
}

impl Page {
    pub fn heading(mut self, text: impl Into<String>) -> Self {
        self.0.push(Block::Heading(text.into()));
        self
    }

    pub fn sentence(self, text: impl Into<String>) -> Self {
        self.sentences([text.into()])
    }

    /// One paragraph, with a line for each. With none, it is left out.
    pub fn sentences(mut self, texts: impl IntoIterator<Item = String>) -> Self {
        let texts = texts.into_iter().collect_vec();
        self.0.extend((!texts.is_empty()).then_some(Block::Sentences(texts)));
        self
    }

    /// A table whose first row is its head. One with no other row is left out.
    pub fn grid(mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let rows = rows.into_iter().collect_vec();
        self.0.extend((rows.len() > 1).then_some(Block::Table(rows)));
        self
    }

    /// Text to be copied or read line by line.
    pub fn code(mut self, text: impl Into<String>) -> Self {
        self.0.push(Block::Code(text.into()));
        self
    }

    /// Shows the first `most` rows. A table with no rows is left out.
    pub fn table<const N: usize>(
        self,
        heads: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
        most: usize,
    ) -> Self {
        let mut rows = rows.into_iter();
        let page = self.grid([heads.map(String::from)].into_iter().chain(rows.by_ref().take(most)).map(Vec::from));
        match rows.count() {
            0 => page,
            more => page.sentence(format!("and {more} more (--all shows them)")),
        }
    }

    pub fn render(&self, format: Format) -> String {
        let block = |block: &Block| match (block, format) {
            (Block::Heading(text), Format::Markdown) => format!("### {}", markdown(text)),
            (Block::Heading(text), _) => format!("{BOLD}{}{BOLD:#}", line(text)),
            (Block::Sentences(texts), Format::Markdown) => texts.iter().map(|text| markdown(text)).join("  \n"),
            (Block::Sentences(texts), _) => texts.iter().map(|text| line(text)).join("\n"),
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
